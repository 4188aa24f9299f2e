"""A profile that shows itself, at Python's prompt and in a notebook."""

from optab.profiling.profile import Profile


class DisplayedProfile(Profile):
    """Each renderer is imported when it is used, since a script that reads the figures needs neither."""

    def __repr__(self) -> str:
        """The report that `optab profile` prints."""
        from optab.profiling.rendering.report import plain_report

        return plain_report(self)

    def _repr_html_(self) -> str:
        from optab.profiling.rendering.page import fragment

        return fragment(self)
