"""`report.html`: gathering its facts, finding what needs attention, and drawing."""
