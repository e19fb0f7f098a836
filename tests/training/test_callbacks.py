"""Each callback in a real fit that overfits: it stops, and the model is left at its best."""

import os
from datetime import timedelta
from importlib import import_module

import numpy as np
import pytest

from goodfit import InputError, diagnose_log

os.environ.setdefault("KERAS_BACKEND", "torch")
rng = np.random.default_rng(0)
X, X_VAL = rng.normal(size=(2, 48, 12)).astype("float32")
Y, Y_VAL = ((x[:, 0] + rng.normal(size=48)).astype("float32") for x in (X, X_VAL))
MANY = 200


def callback_for(module, framework=None, **options):
    pytest.importorskip(framework or module)
    return import_module(f"goodfit.training.callbacks.{module}").StopAtBest(**options)


def squared_error(predictions):
    return float(np.mean((np.ravel(predictions) - Y_VAL) ** 2))


def assert_left_at_best(callback, loss_now):
    report = callback.report
    assert report.points < MANY
    assert report.reading.last_value > 1.001 * report.best_value
    assert loss_now == pytest.approx(report.best_value, rel=1e-4)


def keras_fit(callbacks, epochs, **options):
    import keras

    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.layers.Dense(32, "relu"), keras.layers.Dense(1)])
    model.compile(keras.optimizers.Adam(0.02), "mse")
    options = {"validation_data": (X_VAL, Y_VAL), "batch_size": 48, "verbose": 0} | options
    return model, model.fit(X, Y, epochs=epochs, callbacks=callbacks, **options)


def test_keras(capsys, read, tmp_path):
    callback = callback_for("keras")
    from keras.callbacks import CSVLogger, ModelCheckpoint

    saver = ModelCheckpoint(tmp_path / "{epoch}.weights.h5", save_weights_only=True)
    model, history = keras_fit([callback, saver, CSVLogger(tmp_path / "log.csv")], MANY, verbose=1)
    printed = read(capsys.readouterr().out)
    assert_left_at_best(callback, squared_error(model.predict(X_VAL, verbose=0)))
    assert callback.report.best_step == np.argmin(history.history["val_loss"])
    assert printed.held_out.values == pytest.approx(history.history["val_loss"], abs=1e-4)
    for report in (printed, diagnose_log(tmp_path / "log.csv")):
        model.load_weights(report.checkpoint.path)
        assert_left_at_best(callback, squared_error(model.predict(X_VAL, verbose=0)))


def test_best_weights_are_restored_though_the_fit_ran_to_its_end():
    callback = callback_for("keras")
    from keras.callbacks import LambdaCallback

    weights = []

    def best_at_37(epoch, logs):
        logs["val_loss"] = 1 + abs(epoch - 37) / 10
        weights.append(callback.model.get_weights()[0])

    model, _ = keras_fit([LambdaCallback(on_epoch_end=best_at_37), callback], 40)
    assert (len(weights), callback.report.best_step) == (40, 37)
    assert np.array_equal(model.get_weights()[0], weights[37])
    assert not np.array_equal(weights[37], weights[39])


def test_a_missing_metric_is_not_silent():
    with pytest.raises(InputError, match="Did you mean 'val_loss'"):
        keras_fit([callback_for("keras", monitor="val_los")], 2)
    with pytest.warns(UserWarning, match="never saw a validation metric"):
        keras_fit([callback_for("keras")], 2, validation_data=None)


@pytest.mark.parametrize(
    ("interval", "unit"), [(1.0, "epoch"), (1, "step"), (timedelta(microseconds=1), "step")]
)
def test_lightning(interval, unit, tmp_path):
    callback = callback_for("lightning")
    import lightning
    import torch

    class Net(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(12, 1)

        def loss(self, name, batch):
            loss = torch.nn.functional.mse_loss(self.layer(batch[0]).ravel(), batch[1])
            self.log(name, loss)
            return loss

        def training_step(self, batch):
            return self.loss("train_loss", batch)

        def validation_step(self, batch):
            self.loss("val_loss", batch)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    def batches(x, y, size):
        return torch.utils.data.DataLoader(list(zip(x, y, strict=True)), size)

    torch.manual_seed(0)
    net = Net()
    saver = lightning.pytorch.callbacks.ModelCheckpoint(monitor="val_loss")
    lightning.Trainer(
        accelerator="cpu",
        callbacks=[callback, saver],
        max_epochs=MANY,
        val_check_interval=interval,
        logger=lightning.pytorch.loggers.CSVLogger(tmp_path),
        log_every_n_steps=1,
        enable_progress_bar=False,
        default_root_dir=tmp_path,
    ).fit(net, batches(X, Y, 24), batches(X_VAL, Y_VAL, 48))
    assert_left_at_best(callback, squared_error(net.layer(torch.tensor(X_VAL)).detach().numpy()))
    assert (callback.report.unit, callback.report.train) == (unit, "train_loss")
    assert diagnose_log(tmp_path).checkpoint.path == saver.best_model_path


def hugging_face_fit(callback, tmp_path, sets):
    """`sets` names the evaluation sets. All but the last are the training rows."""
    pytest.importorskip("accelerate")
    import transformers

    def rows(x, y):
        tokens = (x[:, :4] * 2 + 8).clip(0, 15).astype(int).tolist()
        return [{"input_ids": a, "label": int(b > 0)} for a, b in zip(tokens, y, strict=True)]

    transformers.set_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    config = transformers.BertConfig(vocab_size=16, num_attention_heads=1, **sizes)
    arguments = transformers.TrainingArguments(
        tmp_path,
        num_train_epochs=MANY,
        learning_rate=0.02,
        per_device_train_batch_size=48,
        per_device_eval_batch_size=48,
        eval_strategy="epoch",
        logging_strategy="epoch",
        save_strategy="no",
        report_to="none",
        use_cpu=True,
    )
    held_out = rows(X_VAL, Y_VAL)
    if sets:
        held_out = dict.fromkeys(sets, rows(X, Y)) | {sets[-1]: held_out}
    trainer = transformers.Trainer(
        transformers.BertForSequenceClassification(config),
        arguments,
        train_dataset=rows(X, Y),
        eval_dataset=held_out,
        callbacks=[callback],
    )
    trainer.train()
    return trainer


@pytest.mark.parametrize(
    ("sets", "monitor", "watched"),
    [
        ([], None, "eval_loss"),
        (["train", "test", "dev"], None, "eval_dev_loss"),
        (["news", "wiki"], "eval_wiki_loss", "eval_wiki_loss"),
    ],
)
def test_hugging_face(sets, monitor, watched, tmp_path):
    callback = callback_for("huggingface", "transformers", monitor=monitor)
    trainer = hugging_face_fit(callback, tmp_path, sets)
    assert callback.report.monitor == watched
    assert_left_at_best(callback, trainer.evaluate()[watched])


def test_hugging_face_names_a_missing_metric(tmp_path):
    callback = callback_for("huggingface", "transformers", monitor="eval_wik_loss")
    with pytest.raises(InputError, match="Did you mean 'eval_wiki_loss'"):
        hugging_face_fit(callback, tmp_path, ["news", "wiki"])


def test_boosters_do_not_stop_on_a_test_set():
    callback = callback_for("xgboost")
    import xgboost

    train = xgboost.DMatrix(X, Y)
    sets = [(xgboost.DMatrix(X_VAL, Y_VAL), "valid"), (train, "test")]
    xgboost.train({"nthread": 1}, train, 20, evals=sets, callbacks=[callback], verbose_eval=False)
    assert callback.report.monitor == "valid-rmse"


@pytest.mark.parametrize("settings", [{}, {"booster": "dart", "rate_drop": 0.3}])
def test_xgboost(settings, capsys, read):
    callback = callback_for("xgboost")
    import xgboost

    model = xgboost.XGBRegressor(
        n_estimators=MANY, learning_rate=0.1, n_jobs=1, callbacks=[callback], **settings
    )
    for _ in range(2):  # a callback can be used again
        model.fit(X, Y, eval_set=[(X, Y), (X_VAL, Y_VAL)])
        assert_left_at_best(callback, squared_error(model.predict(X_VAL)) ** 0.5)
    assert model.get_booster().num_boosted_rounds() == callback.report.best_step + 1
    assert read(capsys.readouterr().out).best_step == model.best_iteration


@pytest.mark.parametrize("rounds", [MANY, 9])
def test_lightgbm(rounds, capsys, read):
    callback = callback_for("lightgbm")
    import lightgbm

    settings = {"min_data_in_leaf": 2, "learning_rate": 0.2, "num_threads": 1, "verbosity": -1}
    sets = [lightgbm.Dataset(X, Y), lightgbm.Dataset(X_VAL, Y_VAL)]
    callbacks = [callback, lightgbm.log_evaluation()]
    model = lightgbm.train(settings, sets[0], rounds, sets, callbacks=callbacks)
    assert_left_at_best(callback, squared_error(model.predict(X_VAL)))
    printed = read(capsys.readouterr().out)
    assert model.num_trees() == callback.report.best_step == printed.best_step
    assert printed.points == callback.report.points


# On half of the rows, no split reaches this gain in many rounds.
SKIPS_ROUNDS = {
    "bagging_fraction": 0.5,
    "bagging_freq": 1,
    "min_gain_to_split": 6,
    "min_data_in_leaf": 2,
    "learning_rate": 0.3,
    "num_threads": 1,
    "verbosity": -1,
}


@pytest.mark.parametrize("seed", [0, 3])
def test_lightgbm_rounds_that_add_no_tree(seed):
    callback = callback_for("lightgbm")
    import lightgbm

    settings, train = SKIPS_ROUNDS | {"seed": seed}, lightgbm.Dataset(X, Y)
    valid = [lightgbm.Dataset(X_VAL, Y_VAL)]
    model = lightgbm.train(settings, train, MANY, valid, callbacks=[callback])
    refit = lightgbm.train(settings, train, model.best_iteration)
    assert refit.num_trees() < model.best_iteration == callback.report.best_step
    assert squared_error(model.predict(X_VAL)) == pytest.approx(callback.report.best_value)
    assert np.array_equal(model.predict(X_VAL), refit.predict(X_VAL))


def test_lightgbm_folds_that_skip_different_rounds():
    callback = callback_for("lightgbm")
    import lightgbm

    rows = np.r_[X, X_VAL], np.r_[Y, Y_VAL]
    halves = np.arange(96).reshape(2, -1)
    result = lightgbm.cv(
        SKIPS_ROUNDS,
        lightgbm.Dataset(*rows),
        MANY,
        folds=[halves, halves[::-1]],
        callbacks=[callback],
        return_cvbooster=True,
    )
    first, second = result["cvbooster"].predict(rows[0])
    errors = np.r_[second[:48], first[48:]] - rows[1]
    assert np.mean(errors**2) == pytest.approx(callback.report.best_value)
    assert result["valid l2-mean"][-1] == callback.report.best_value
