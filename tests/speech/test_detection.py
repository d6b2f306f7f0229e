import numpy as np
import pytest

from dialog.speech.audio import RATE
from dialog.speech.detection import VoiceDetector


def noise(seconds, level, slope=0):
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=int(seconds * RATE)))
    samples = np.fft.irfft(spectrum / np.arange(len(spectrum)).clip(20 * seconds) ** slope)
    return samples * level / samples.std()


def vowel(seconds, level):
    time = np.arange(int(seconds * RATE)) / RATE
    return level * np.hanning(len(time)) * (130 * time % 1 - 0.5)


def silence(seconds):
    return np.zeros(int(seconds * RATE))


def detect(samples):
    detector = VoiceDetector()
    return detector, detector.feed(samples.astype(np.int16))


HUM = 3000 * (50 * np.arange(5 * RATE) / RATE % 1 - 0.5)


@pytest.mark.parametrize(
    "samples",
    [
        silence(3),
        silence(3) + 500,
        noise(10, 3),
        noise(10, 5000),
        noise(10, 2000, slope=0.5),
        noise(10, 2000, slope=1),
        HUM + noise(5, 30),
        np.concatenate([silence(1), noise(3, 2000), silence(1)]),
        np.concatenate([silence(1), HUM + noise(5, 30)]),
        noise(2, 10) + 20000 * (np.arange(2 * RATE) == RATE),
    ],
    ids=["zeros", "offset", "faint", "white", "pink", "brown", "hum", "unmuted", "unmuted-hum", "click"],
)
def test_is_not_speech(samples):
    detector, stretches = detect(samples)
    assert not detector.speech_started
    assert not stretches


@pytest.mark.parametrize(("level", "background"), [(200, 0), (200, 2), (30000, 0), (30000, 1000)])
def test_finds_speech_and_its_end(level, background):
    samples = np.concatenate([silence(3), vowel(0.4, level), silence(1)]) + noise(4.4, background)
    detector, stretches = detect(samples)
    assert detector.speech_started
    assert detector.trailing_silence == pytest.approx(1, abs=0.12)
    assert 2.7 < stretches[0].start / RATE < 3
    assert sum(len(stretch.samples) for stretch in stretches) < RATE


def test_a_tightly_trimmed_clip_is_passed_on_whole():
    clip = vowel(0.6, 10000)[int(0.3 * RATE) :].astype(np.int16)
    detector, stretches = detect(clip)
    passed = np.concatenate([stretch.samples for stretch in [*stretches, detector.finish()]])
    assert np.array_equal(passed[-stretches[0].start :][: len(clip)], clip)


def test_a_long_pause_is_shortened():
    _, stretches = detect(np.concatenate([vowel(0.4, 9000), silence(5), vowel(0.4, 9000), silence(1)]))
    assert stretches[-1].start > 5.5 * RATE
    assert sum(len(stretch.samples) for stretch in stretches) < 2 * RATE
