"""The tour's table of contents. It loads nothing heavy, so that help can list it."""

# name: (title, where it is computed)
TOPICS = {
    "polynomials": ("Too simple, about right, too flexible", "curves.polynomials"),
    "rows": ("More rows cure overfitting", "curves.more_rows"),
    "ridge": ("A penalty on the weights", "curves.ridge"),
    "boundaries": ("Decision boundaries and wrong labels", "classes.boundaries"),
    "neighbours": ("How many neighbours to ask", "classes.neighbours"),
    "pruning": ("Pruning a tree", "curves.pruning"),
    "bagging": ("Averaging unstable models", "curves.bagging"),
    "bias-variance": ("Bias and variance", "curves.bias_and_variance"),
    "early-stopping": ("Stopping early", "habits.early_stopping"),
    "id": ("A model that memorises an ID", "habits.memorised_id"),
    "test-set": ("Tuning on the test set", "habits.tuning_on_the_test_set"),
    "network": ("A neural network and its penalty", "habits.network"),
}
