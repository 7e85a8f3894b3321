#!/bin/sh
# Has LibreOffice save the documents in this folder in each format, and packs the results as saved.zip.
set -eu
cd "$(dirname "$0")"
saved=$(mktemp -d)
for job in rules.fodt:odt rules.fodt:doc rules.fodt:rtf plan.fodp:odp plan.fodp:ppt fees.fods:ods; do
    soffice --headless --convert-to "${job#*:}" --outdir "$saved" "${job%:*}"
done
python3 -m zipfile --create saved.zip "$saved"/*
rm -r "$saved"
