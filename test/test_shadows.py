import numpy as np
import pytest

from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.replay.playback import play
from dense_armor_ros.errors import SettingError
from dense_armor_ros.optim._presets import OPTIMIZERS
from test.messages import clean


@pytest.fixture
def messages(readings):
    return clean(readings[:700])


def predicted(pipeline, messages):
    return np.array([step.predicted for step in play(pipeline, messages)])


@pytest.mark.parametrize("serving", ["rls", "adam"])
def test_shadows_change_no_prediction_and_each_has_its_error(messages, serving):
    alone, shadowed = (Pipeline(Settings(serving, shadows=s)) for s in ((), tuple(OPTIMIZERS)))
    np.testing.assert_array_equal(predicted(alone, messages), predicted(shadowed, messages))
    rmse = shadowed.shadows.rmse
    assert (alone.shadows.rmse, set(rmse)) == ({}, set(OPTIMIZERS))
    assert len(set(rmse.values())) == len(OPTIMIZERS)
    assert 0.04 < min(rmse.values()) == rmse["rls"] < max(rmse.values()) < 0.5


def test_a_shadow_that_comes_to_serve_brings_its_state_and_no_jump(messages):
    settings = Settings(shadows=("adam",))
    swapped, always, never = Pipeline(settings), Pipeline(Settings("adam")), Pipeline(settings)
    for pipeline in swapped, always, never:
        predicted(pipeline, messages[:400])
    swapped.apply(settings.changed({"optimizer": "adam"}))
    np.testing.assert_array_equal(
        *(each.estimator.served.descent.weights for each in (swapped, always))
    )
    after, of_adam, of_rls = (predicted(each, messages[400:]) for each in (swapped, always, never))
    np.testing.assert_allclose(after[0], of_rls[0], atol=1e-12)
    np.testing.assert_allclose(after[-1], of_adam[-1], atol=0.005)


def test_shadows_are_named_as_people_type_them():
    assert Settings().changed({"shadows": "[SGD, 'adam', sgd]"}).shadows == ("sgd", "adam")
    with pytest.raises(SettingError, match="Did you mean 'adam'"):
        Settings().changed({"shadows": ["adma"]})


def test_the_filter_takes_its_parameters_whichever_optimizer_serves():
    settings = Settings("adam").changed({"rls.noise": 5.0})
    assert Pipeline(settings).estimator.model.rls.noise == 5.0
