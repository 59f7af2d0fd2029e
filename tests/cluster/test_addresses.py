"""Finding the server and the remote from what people write."""

import pytest

from forge_supervisor.cluster.remote import address_of, queue_for, without_credentials
from forge_supervisor.config import load
from forge_supervisor.config.model import ClusterSettings
from forge_supervisor.errors import ConfigError


def test_a_repositorys_addresses_share_a_queue_and_no_other_repository_does():
    same = [
        "git@example.com:team/shop.git",
        "ssh://git@example.com:2222/team/shop",
        "https://me:pw@Example.com/team/shop.git/",
    ]
    others = ["git@example.com:other/shop.git", "git@example.org:team/shop.git", "/srv/shop.git"]
    assert len({queue_for(ClusterSettings(), address) for address in same}) == 1
    assert len({queue_for(ClusterSettings(), address) for address in [same[0], *others]}) == 4


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("https://token@example.com/a.git", "https://example.com/a.git"),
        ("http://me:p@ss@example.com/a.git", "http://example.com/a.git"),
        ("ssh://me:secret@example.com/a.git", "ssh://example.com/a.git"),
        ("ssh://git@example.com:22/a.git", "ssh://git@example.com:22/a.git"),
    ],
)
def test_credentials_are_never_shown(address, shown):
    assert without_credentials(address) == shown


def test_the_remote_is_origin_a_remotes_name_or_a_path(box):
    with pytest.raises(ConfigError, match="Give --remote URL"):
        address_of(ClusterSettings(), box.root)
    box.git("remote", "add", "origin", "git@example.com:shop.git")
    box.git("remote", "add", "near", "../near.git")
    found = [address_of(ClusterSettings(remote=given), box.root) for given in (None, "near", "../far.git")]
    assert found == ["git@example.com:shop.git", str(box.outside / "near.git"), str(box.outside / "far.git")]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ({"temporal": "http://host:7233"}, "HOST:PORT"),
        ({"temporal": "host:99999"}, "HOST:PORT"),
        ({"jobs": 65}, "more need --temporal"),
    ],
)
def test_bad_settings_name_the_fix(tmp_path, flags, said):
    with pytest.raises(ConfigError, match=said):
        load(tmp_path, {}, flags)


def test_a_server_has_its_usual_port_and_allows_more_jobs(tmp_path):
    settings = load(tmp_path, {}, {"temporal": "build-1", "jobs": 200}).settings
    assert (settings.cluster.temporal, settings.jobs, settings.isolated) == ("build-1:7233", 200, True)
