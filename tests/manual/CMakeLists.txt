add_pytest(recipes test_recipes.py test_formulas.py)
add_pytest(dask test_dask.py)
