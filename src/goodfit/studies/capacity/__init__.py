"""`capacity`: how much a model can express."""
