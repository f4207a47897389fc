description: How does drag on the cylinder change with speed, and can the numbers be trusted?
params: {U: 0.3, tolerance: 1e-4}
stages:
  - id: design
    uses: solve
    with: {case: ../cases/cylinder.yaml, set: {U: "${params.U}"}, estimate: true, gradients: true}
  - id: accurate
    uses: assert
    with:
      that: abs(${stages.design.outputs.error_estimates.cd}) < ${params.tolerance}
      message: The drag is not resolved. Raise the case's degree.
  - id: degrees
    uses: order_study
    with: {case: ../cases/cylinder.yaml, set: {U: "${params.U}"}, degrees: [3, 4, 5, 6]}
  - id: speeds
    uses: sweep
    with: {case: ../cases/cylinder.yaml, vary: {U: [0.1, 0.2, 0.3, 0.4, 0.5]}}
  - id: summary
    uses: report
    with: {title: Drag on a cylinder in a channel}
    needs: [design, accurate, degrees, speeds]
