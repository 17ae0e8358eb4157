from benches import chart


def test_the_readme_draws_the_current_figures():
    assert "ResNet-50, batch 1" in chart.jobs()
    assert chart.CHART.read_text() == chart.svg(), "run python -m benches.chart"
