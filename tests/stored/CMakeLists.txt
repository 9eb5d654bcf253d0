add_pytest(stored)
