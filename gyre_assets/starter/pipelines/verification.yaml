description: Is the solver right? The short tier of its verification; `all` is the whole suite.
params: {studies: short}
stages:
  - {id: studies, uses: verify, with: {studies: "${params.studies}"}}
