import signal

import pytest

from outsample.system.interrupts import Interrupted, prompt_exit


def test_a_signal_that_a_library_turns_into_its_own_error_still_stops_the_command(monkeypatch):
    monkeypatch.setattr("outsample.system.interrupts._watch", lambda reader: reader.close())
    monkeypatch.setattr(signal, "set_wakeup_fd", lambda descriptor: -1)
    with pytest.raises(Interrupted) as caught, prompt_exit():
        try:
            signal.raise_signal(signal.SIGTERM)
        except BaseException as error:
            raise ValueError("cannot serialise") from error
    assert caught.value.exit_code == 128 + signal.SIGTERM
