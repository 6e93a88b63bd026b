"""Where a genome's records lie: regions, and the windows that are cut from them."""
