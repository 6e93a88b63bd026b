"""Describing in words the counts that extraction stores under `reading`."""

from collections.abc import Iterator, Mapping

from seqmill.base.errors import count_of


def _left_out(noun: str, which: str) -> tuple[str, str]:
    return f"{noun} {which} was left out", f"{noun}s {which} were left out"


# The singular and plural wording of each count of things that were left out.
_DROPPED = {
    "skipped_records": ("bad record was skipped", "bad records were skipped"),
    "empty_records": ("empty record was left out", "empty records were left out"),
    "excluded_records": ("record was left out by name", "records were left out by name"),
    "records_over_max_unknown": (
        "record was over `max_unknown`",
        "records were over `max_unknown`",
    ),
    "features_on_other_chromosomes": (
        "feature is on a chromosome that the FASTA lacks",
        "features are on chromosomes that the FASTA lacks",
    ),
    "transcripts_left_out_by_where": (
        "transcript was left out by `where`",
        "transcripts were left out by `where`",
    ),
    "transcripts_across_the_origin": (
        "transcript across a circular chromosome's origin was left out",
        "transcripts across a circular chromosome's origin were left out",
    ),
    "transcripts_of_unknown_exons": _left_out("transcript", "with no exon or CDS line"),
    "transcripts_without_strand": _left_out("transcript", "of unknown strand"),
    "transcripts_in_pieces": _left_out("transcript", "spliced in trans"),
    "transcripts_without_cds": _left_out("transcript", "with no CDS"),
    "pairs_across_splits": _left_out("pair", "with partners in two splits"),
    "short_windows": _left_out("window", "shorter than `window`"),
    "avoided_records": _left_out("record", "touching `avoid`"),
    "avoided_bases": _left_out("base", "in `avoid`"),
    "alleles_without_bases": (
        "ALT that is symbolic, a breakend, `*` or `.` was left out",
        "ALTs that are symbolic, breakends, `*` or `.` were left out",
    ),
    "comment_lines": ("comment line was left out", "comment lines were left out"),
}
_CHANGED = {
    "kmers_joined": (
        "record of overlapping k-mers was read as the sequence that it spells",
        "records of overlapping k-mers were read as the sequences that they spell",
    ),
    "transcripts_without_exon_lines": (
        "transcript has no exon lines, so its other lines stand for them",
        "transcripts have no exon lines, so their other lines stand for them",
    ),
    "transcripts_without_parts": (
        "transcript has no exon or CDS line, and is only a span",
        "transcripts have no exon or CDS line, and are only spans",
    ),
    "trans_spliced_transcripts": (
        "trans-spliced transcript was read in pieces",
        "trans-spliced transcripts were read in pieces",
    ),
    "exons_without_transcript": ("exon names no transcript", "exons name no transcript"),
    "gaps_too_short_for_introns": (
        "gap between exons is too short to be an intron",
        "gaps between exons are too short to be introns",
    ),
    "features_cut_at_an_end": (
        "feature was cut at its chromosome's end",
        "features were cut at their chromosomes' ends",
    ),
    "donors_that_are_acceptors": (
        "donor is also an acceptor, and is labelled as that",
        "donors are also acceptors, and are labelled as that",
    ),
    "variants_that_failed_a_filter": (
        "variant that failed its FILTER was kept",
        "variants that failed their FILTER were kept",
    ),
    "variants_past_the_window": (
        "variant is longer than its window has room for",
        "variants are longer than their windows have room for",
    ),
    "spaces_removed": ("record was joined across spaces", "records were joined across spaces"),
    "lower_case": ("letter was read as upper case", "letters were read as upper case"),
}
# Of all these, the ones that the config did not ask for, and that may mean lost or wrong data.
WORTH_A_LOOK = (
    "empty_records",
    "features_on_other_chromosomes",
    "transcripts_across_the_origin",
    "transcripts_without_parts",
    "transcripts_without_strand",
    "transcripts_in_pieces",
    "pairs_across_splits",
    "exons_without_transcript",
    "features_cut_at_an_end",
    "alleles_without_bases",
    "variants_that_failed_a_filter",
    "variants_past_the_window",
)


def describe_reading(counts: Mapping[str, int], with_letters: bool = True) -> Iterator[str]:
    """Yield a clause for each count of records, and of letters, that were left out or changed."""
    for key, count in counts.items():
        letter, _, other = key.partition("_as_")
        if key in _DROPPED or (key in _CHANGED and (with_letters or key != "lower_case")):
            yield count_of(count, *(_DROPPED | _CHANGED)[key])
        elif with_letters and len(letter) == len(other) == 1:
            yield count_of(count, f"{letter} was read as {other}", f"{letter} were read as {other}")


def describe_introns(counts: Mapping[str, int]) -> str:
    """Say how many distinct introns read GT-AG, or give "" if none was counted."""
    introns, usual = counts.get("introns", 0), counts.get("gt_ag_introns", 0)
    return (
        f"{usual:,} of {count_of(introns, 'intron')} read GT-AG ({usual / introns:.1%})"
        if introns
        else ""
    )
