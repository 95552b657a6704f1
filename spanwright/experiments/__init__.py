"""`experiment`: variants times seeds, to one table.

definition -> planning -> launching -> worker -> store -> results -> tables, plot and tracking
"""
