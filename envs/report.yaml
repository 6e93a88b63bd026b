channels: [conda-forge]
dependencies:
  - python=3.12
  - h5py=3.16.0
  - jinja2=3.1.6
  - matplotlib-base=3.11.2
  - numpy=2.4.6
