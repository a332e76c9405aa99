"""One suite a file. Each has ``run(case, report, effort)``.

A suite that lists `DATA_SETS` is given each as a `Data`; one that lists `CASES` is given the text.
One that sets `TOGETHER` is run once, on all the words of the command line.
One that has ``finish(report)`` sums up its rows there.
"""
