"""Hybrid search with the real default model, fetched by name from Hugging Face."""

import json
from pathlib import Path

DOCUMENTS = {
    "leave.md": "Staff who are unwell should telephone their manager before nine.",
    "yard.md": "Bicycles belong in the shed behind the workshop.",
    "menu.md": "The canteen serves soup on Mondays.",
}


def test_a_local_model_finds_a_passage_with_none_of_the_words(reigner, project, environment):
    for name, text in DOCUMENTS.items():
        (project / "library/raw" / name).write_text(text)
    reigner("ingest", cwd=project)

    def first(query):
        done = reigner("search", "--json", query, cwd=project)
        assert "by words alone" not in done.stderr
        return [Path(hit["source"]).name for hit in json.loads(done.stdout)["hits"][:1]]

    assert first("sick employees") == []
    config = project / "reigner.yaml"
    config.write_text(config.read_text().replace("type: bm25", "type: hybrid"))
    assert "Embedding with" in reigner("ingest", cwd=project).stderr
    assert first("sick employees") == ["leave.md"]
    assert first("where to park a bike") == ["yard.md"]

    folder = Path(environment["XDG_CACHE_HOME"]) / "reigner/models/sentence-transformers/all-MiniLM-L6-v2"
    own = f"type: hybrid\n    embeddings: {{ model: '{folder}' }}"
    config.write_text(config.read_text().replace("type: hybrid", own))
    assert "Embedding with" in reigner("ingest", cwd=project).stderr
    assert first("sick employees") == ["leave.md"]


def test_the_reranker_puts_the_answer_above_a_passage_with_more_of_the_words(reigner, project):
    (project / "library/raw/a.md").write_text(
        "People ask how many people live in Tarn. Tarn people are kind."
    )
    (project / "library/raw/b.md").write_text("Tarn has a population of 3,500 people, by the last census.")

    def first():
        done = reigner("search", "--json", "number of people in Tarn", cwd=project)
        assert "not reranked" not in done.stderr
        return Path(json.loads(done.stdout)["hits"][0]["source"]).name

    reigner("ingest", cwd=project)
    assert first() == "a.md"
    config = project / "reigner.yaml"
    config.write_text(config.read_text().replace("type: bm25", "type: hybrid\n    reranker: {}"))
    assert "Embedding with" not in reigner("ingest", cwd=project).stderr
    assert first() == "b.md"
