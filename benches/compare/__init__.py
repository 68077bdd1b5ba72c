"""Grades and times shapecheck beside other shape inference tools. See docs/performance.md."""
