"""A visit's report: a PDF, a paragraph for a letter and one for a paper. It gives no diagnosis."""
