# Zensical's settings. The builder adds the title, the navigation and the stamp.
site_description: Numerical predictions that trace to their evidence.
plugins: [search, offline]
extra_css: [static/gyre.css]
theme:
  custom_dir: overrides
  font: false  # the reader's own, so that nothing is fetched
  logo: static/logo.svg
  favicon: static/logo.svg
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, toc.follow]
  palette:
    - {media: (prefers-color-scheme), toggle: {icon: lucide/sun-moon, name: Switch to light}}
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: lucide/sun, name: Switch to dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: lucide/moon, name: Follow the system}
# No more than GitHub's Markdown has, so that a page reads the same in both places.
markdown_extensions:
  - attr_list
  - tables
  - toc: {permalink: true, toc_depth: 3}
  - pymdownx.highlight
  - pymdownx.superfences
