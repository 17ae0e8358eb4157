from benches import chart


def test_the_readme_draws_the_current_figures():
    assert all(len(chart.jobs(heading)) > 3 for heading in chart.DEVICES)
    assert chart.CHART.read_text() == chart.svg(), "run python -m benches.chart"
