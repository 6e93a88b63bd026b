"""Writers of the file formats that training programs read."""
