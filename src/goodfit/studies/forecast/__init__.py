"""`forecast`: will more data help?"""
