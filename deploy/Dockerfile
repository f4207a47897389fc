# From the checkout's root:
#   docker build -f deploy/Dockerfile --build-arg REVISION=$(git describe --always --dirty) -t gyre .
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
# cuda12 or cuda13
ARG GPU=
# Anything, for a CPU without AVX2
ARG OLD_CPU=
ARG REVISION=
ENV GYRE_REVISION=${REVISION}
WORKDIR /source
COPY . .
RUN deploy/install /opt/gyre celery ${GPU} ${OLD_CPU:+old-cpu}

FROM ${BASE}
ARG REVISION=
LABEL org.opencontainers.image.title=Gyre org.opencontainers.image.revision=${REVISION}
# The wheel of rasterio links to libexpat.
RUN apt-get update && apt-get install --yes --no-install-recommends libexpat1 \
    && rm -r /var/lib/apt/lists && useradd --create-home --uid 1000 gyre
COPY --from=build /opt/gyre/venv /opt/gyre/venv
COPY --from=build --chown=gyre /opt/gyre/project /opt/gyre/project
ENV PATH=/opt/gyre/venv/bin:${PATH} GYRE_PROJECT=/opt/gyre/project GYRE_REVISION=${REVISION}
USER gyre
WORKDIR /opt/gyre/project
VOLUME /opt/gyre/project
EXPOSE 8600
HEALTHCHECK CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8600/api/v1/health')"]
# It refuses to start without GYRE_TOKEN.
CMD ["gyre", "serve", "--daemon", "--refresh-site", "--host", "0.0.0.0", "--port", "8600"]
