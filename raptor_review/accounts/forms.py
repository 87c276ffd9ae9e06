import re
from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password

from raptor_review.accounts.models import User


def _password(label: str, autocomplete: str, **options: Any) -> forms.CharField:
    return forms.CharField(
        label=label, strip=False, widget=forms.PasswordInput({"autocomplete": autocomplete}), **options
    )


class SignInForm(forms.Form):
    username = forms.CharField(
        max_length=150,
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none", "autofocus": True}),
        error_messages={"required": "Enter your username."},
    )
    password = _password("Password", "current-password", error_messages={"required": "Enter your password."})


class CodeForm(forms.Form):
    code = forms.CharField(
        max_length=32,
        widget=forms.TextInput({"autocomplete": "one-time-code", "autocapitalize": "none", "autofocus": True}),
        error_messages={"required": "Enter the code."},
    )

    def clean_code(self) -> str:
        return re.sub(r"[\s-]", "", self.cleaned_data["code"]).lower()


class NewPasswordForm(forms.Form):
    new_password = _password(
        "New password",
        "new-password",
        help_text="At least 12 characters. Three unrelated words work well.",
        validators=[validate_password],
    )
    new_password_again = _password("New password again", "new-password")

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(*args)
        self.user = user

    def clean(self) -> None:
        if password := self.cleaned_data.get("new_password"):
            if password != self.cleaned_data.get("new_password_again", password):
                self.add_error("new_password_again", "The two passwords differ. Type them again.")
            elif self.user.check_password(password):
                self.add_error("new_password", "Choose a password that differs from your present one.")


class PresentPasswordForm(forms.Form):
    password = _password("Present password", "current-password")


class ChangePasswordForm(NewPasswordForm, PresentPasswordForm):
    field_order = ["password"]
