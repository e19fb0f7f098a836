"""The tour's contents, opening and closing. It loads nothing heavy, so that help can list it."""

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

DEFINITIONS = (
    "A model learns from training rows, and is of use only on new rows. It underfits when it is "
    "too simple to follow the pattern, and so errs on both. It overfits when it also learns the "
    "chance noise in its training rows, and so does worse on new rows than a simpler model would.",
    "For quantities, the error here is the RMSE: the typical size of a miss. Every table is "
    "simulated, so new rows can be drawn at will.",
)
CLOSING = (
    "Judge a model on rows that it has not seen. Its training error only falls as it grows more "
    "flexible, so that error cannot tell when to stop.",
    "If it underfits, give it more flexibility or longer training. If it overfits, give it more "
    "rows, a penalty or fewer splits, average many of it, or stop its training early.",
    "Held-out rows can mislead too: when the same subjects are on both sides, and when they have "
    "been used to choose among many models.",
    "To try all this on your own table, run: goodfit check TABLE --target COLUMN",
)
