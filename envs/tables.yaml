channels: [conda-forge]
dependencies:
  - python=3.12
  - h5py=3.16.0
  - numpy=2.4.6
  - openpyxl=3.1.5
  - pyarrow=25.0.0
  - xopen=2.1.0
