"""One offline HTML page for a log or a comparison."""
