"""Reading the files that users give: their text, their separators, and pickles."""
