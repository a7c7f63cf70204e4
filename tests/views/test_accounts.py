import re

import pytest

from sync.api.accounts import FinishOutlookSignIn
from sync.api.schedules import GetSchedule
from tests.browser import PHONE, desktop
from tests.fakes.mail import PASSWORD, Dovecot, letter
from tests.fakes.workplace import Microsoft
from tests.harness import Computer


@pytest.mark.needs("chromium", "dovecot")
async def test_an_account_is_connected_watched_and_signed_in_again(tmp_path):
    with (
        Dovecot() as dovecot,
        Microsoft() as microsoft,
        Computer(tmp_path, SSL_CERT_FILE=str(dovecot.authority)) as computer,
    ):
        box = dovecot.box()
        async with (
            computer.client() as owner,
            desktop(computer, "/settings/accounts/other", PHONE) as tab,
        ):
            await tab.type("Mail address", box.user)
            await tab.type("App password", PASSWORD)
            await tab.type("IMAP server", f"127.0.0.1:{dovecot.tls_port}")
            await tab.tap("Connect")
            await tab.see("Reads mail")

            await tab.go("/schedules/new")
            await tab.type("Name", "School")
            await tab.press(tab.text("Mail or Slack"))
            await tab.type("Only from", "ann@")
            await tab.scroll(2000)
            await tab.type("Remind", "Ann wrote.")
            await tab.tap("Create")
            await tab.see(re.compile("Last check: (Today|Yesterday) at"))
            assert (await owner.call(GetSchedule("School"))).spec.source.sender == "ann@"
            box.deliver(letter())
            await tab.go("/schedules/triggers")
            await tab.gone("Morning Briefing")
            await tab.see("Runs: 1")

            await owner.call(FinishOutlookSignIn((await owner.call(microsoft.sign_in())).id))
            microsoft.consented = False
            await tab.go("/settings/accounts")
            await tab.tap(re.compile("^Outlook.*me@example", re.DOTALL))
            await tab.tap("Sign in again")
            await tab.see("Enter this code")
            microsoft.consented = True
            await tab.see("Outlook is connected.")
