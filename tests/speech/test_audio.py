import numpy as np
import pytest
import soundfile

from dialog.errors import InputError
from dialog.speech.audio import MAX_SECONDS, RATE, read_audio, resample


def tone(rate):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)


def assert_is_the_tone(samples):
    assert samples.dtype == np.int16
    assert len(samples) == pytest.approx(RATE, rel=0.1)
    assert np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples) == pytest.approx(440, abs=2)
    assert samples.std() == pytest.approx(16384 / np.sqrt(2), rel=0.1)


@pytest.mark.parametrize(
    ("name", "rate", "subtype"),
    [
        ("a.wav", 16000, "PCM_16"),
        ("a.wav", 44100, "PCM_24"),
        ("a.wav", 48000, "FLOAT"),
        ("a.wav", 11025, "PCM_U8"),
        ("a.wav", 8000, "ULAW"),
        ("a.wav", 8000, "GSM610"),
        ("a.flac", 96000, "PCM_24"),
        ("a.aiff", 22050, "PCM_16"),
        ("a.ogg", 44100, "VORBIS"),
        ("a.ogg", 48000, "OPUS"),
        ("a.mp3", 44100, "MPEG_LAYER_III"),
    ],
)
def test_formats(tmp_path, name, rate, subtype):
    soundfile.write(tmp_path / name, tone(rate), rate, subtype)
    assert_is_the_tone(read_audio(tmp_path / name))


@pytest.mark.parametrize("gains", [(1, 1), (0, 1), (1, 0), (1, -1), (0, 0, 1, 0, 0, 0)])
def test_channels_neither_dilute_nor_cancel(tmp_path, gains):
    soundfile.write(tmp_path / "a.wav", np.outer(tone(RATE), gains), RATE)
    assert_is_the_tone(read_audio(tmp_path / "a.wav"))


def test_floats_past_full_scale_are_not_clipped(tmp_path):
    soundfile.write(tmp_path / "a.wav", tone(RATE) * 20000, RATE, "FLOAT")
    assert read_audio(tmp_path / "a.wav").std() == pytest.approx(32768 / np.sqrt(2), rel=0.01)


def test_a_recorder_that_never_wrote_the_length(tmp_path):
    soundfile.write(tmp_path / "a.wav", tone(RATE), RATE)
    content = bytearray((tmp_path / "a.wav").read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    (tmp_path / "a.wav").write_bytes(content)
    assert_is_the_tone(read_audio(tmp_path / "a.wav"))


@pytest.mark.parametrize("shape", [(0,), (0, 2)])
def test_no_samples(tmp_path, shape):
    soundfile.write(tmp_path / "a.wav", np.zeros(shape), 44100)
    assert len(read_audio(tmp_path / "a.wav")) == 0


@pytest.mark.parametrize("content", [b"", b"not audio", b"RIFF\x24\0\0\0WAVEfmt "])
def test_broken_files(tmp_path, content):
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.wav: cannot read this as audio"):
        read_audio(tmp_path / "a.wav")


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.zeros(4000 * (MAX_SECONDS + 1)), 4000, "longer than the limit"),
        (np.zeros(100), 10, "too low for speech"),
        (np.array([0, np.nan]), RATE, "not numbers"),
    ],
)
def test_unusable_recordings(tmp_path, samples, rate, cause):
    soundfile.write(tmp_path / "a.wav", samples, rate, "FLOAT")
    with pytest.raises(InputError, match=cause):
        read_audio(tmp_path / "a.wav")


def test_resampling_does_not_wrap_around():
    assert resample(np.full(800, 32767, np.int16), 8000)[100:-100].min() > 32000
