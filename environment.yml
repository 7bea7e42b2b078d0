name: partialcredit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - numpy>=2.0
  - scipy>=1.15
  - pandas>=2.2
  - matplotlib-base>=3.9
  - pip
  # Snakemake is not on conda-forge. It comes with the package, as do pingouin and Jupyter.
  - pip:
      - --editable .[notebooks]
