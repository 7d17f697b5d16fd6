"""Results as tables, plots and the HTML report."""
