"""From the label cells of tables and FASTA headers to the labels of rows.

Whether "1" is a number or a word, and which id a word gets, depends on all the splits. So
extraction keeps the cells as text (`cells`) and notes what it saw (`facts`), and encoding decides
what they mean (`decision`, `doubts`) and gives them their values (`scheme`).
"""
