name: g21dash
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - astropy-base>=7.0
  - bokeh>=3.8
  - contourpy>=1.2
  - filelock>=3.16
  - h5py>=3.11
  - holoviews>=1.21
  - jinja2>=3.1
  - joblib>=1.4
  - matplotlib-base>=3.9
  - numpy>=2.0,<2.6
  - openpyxl>=3.1
  - pandas>=2.2
  - panel>=1.9.4
  - param>=2.3
  - scikit-learn>=1.5
  - scipy>=1.15
  - threadpoolctl>=3.5
  - tornado>=6.3
  - tqdm>=4.66
  - pip
  - pip:
      # conda-forge's TensorFlow does not solve on every platform, so the last line brings PyPI's.
      - keras>=3.9
      - -e .
  # ARES is optional and has its own environment: see docs/physics.md. PyPI's "ares" is an unrelated program.
