load_from:
  - python_module:
      module_name: gyre_assets.definitions
      location_name: gyre
