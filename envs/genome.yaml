channels: [conda-forge]
dependencies:
  - python=3.12
  - h5py=3.16.0
  - numba=0.68.0
  - numpy=2.4.6
  - pandas=3.0.6
  - pyarrow=25.0.0
  - python-isal=1.8.0
  - xopen=2.1.0
