description: All that must pass before a change lands. What has not changed is not checked again.
stages:
  - {id: lint, uses: shell, with: {run: make lint, cwd: ../..}}

  - {id: short_verification, uses: verify, with: {studies: short}, needs: lint}
  - id: unit_tests
    uses: shell
    with: {run: make test TESTS='-m "not slow"', cwd: ../..}
    needs: lint

  - id: service_tests
    uses: shell
    with: {run: make test TESTS='-m slow', cwd: ../..}
    needs: [short_verification, unit_tests]
  - id: verification
    uses: verify
    with: {studies: all}
    needs: [short_verification, unit_tests]

  - {id: docs, uses: docs, needs: &tested [service_tests, verification]}
  - {id: starter, uses: shell, with: {run: .ci/try-starter, cwd: ../..}, needs: *tested}
  - {id: wheel, uses: shell, with: {run: .ci/try-wheel, cwd: ../..}, needs: *tested}
  - {id: image, uses: shell, with: {run: .ci/try-image, cwd: ../..}, needs: *tested}

  - id: deployment
    uses: shell
    with:
      run: |
        trap '.venv/bin/gyre deploy down --name ci' EXIT
        .venv/bin/gyre deploy up --name ci --port 8601
      cwd: ../..
      env: {GYRE_OFFLINE: 1}
    needs: [docs, starter, wheel, image]
    cache: false
