# pytest returns 5 if it skips every file, as it does without rasterio or Dask.
add_pytest(recipes test_recipes.py test_formulas.py PROPERTIES SKIP_RETURN_CODE 5)
add_pytest(dask test_dask.py PROPERTIES SKIP_RETURN_CODE 5)
