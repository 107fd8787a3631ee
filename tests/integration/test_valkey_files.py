"""The configuration and ACL files that Valkey and Redis rewrite start Sardine."""

import pytest
from conftest import require
from harness import programs
from harness.server import Server


@pytest.mark.parametrize("name", ["valkey", "redis"])
@pytest.mark.parametrize("has_acl_file", [False, True])
def test_a_rewritten_configuration_starts_the_server(tmp_path, name, has_acl_file):
    conf, acl = tmp_path / "server.conf", tmp_path / "users.acl"
    acl.write_text("")
    conf.write_text(f"aclfile {acl}\n" * has_acl_file)
    with Server(f"{require(programs.peer(name), name)} {conf}", folder=tmp_path) as peer:
        settings = ["maxmemory", "100mb", "maxmemory-clients", "10%", "maxmemory-policy", "allkeys-lru"]
        settings += ["shutdown-on-sigterm", "save safe failover"] * (name == "valkey")
        assert peer.call("CONFIG", "SET", *settings) == b"OK"
        assert peer.call("ACL", "SETUSER", "ann", "on", ">secret", "~mine:*", "+@read", "-@dangerous") == b"OK"
        assert peer.call("CONFIG", "REWRITE") == b"OK"
        assert not has_acl_file or peer.call("ACL", "SAVE") == b"OK"
    with Server(f"{programs.SARDINE} {conf}", folder=tmp_path) as server:
        assert server.call("CONFIG", "GET", "maxmemory-clients") == [b"maxmemory-clients", b"10%"]
        assert server.call("AUTH", "ann", "secret") == b"OK"
        assert server.call("GET", "mine:1") is None and server.call("GET", "other").startswith("NOPERM")


def test_a_user_is_kept_to_its_databases(sardine, start_peer):
    requests = "select 1; get a; set a 1; move a 0; move a 2; copy a b db 0; swapdb 0 1; select 0; flushall; ping"
    replies = []
    for server in (sardine, start_peer("valkey")):
        assert server.call("ACL", "SETUSER", "ann", "on", "nopass", "~*", "+@all", "db=1,2") == b"OK"
        server.call("AUTH", "ann", "x")
        replies.append([server.call(*request.split()) for request in ["get a", *requests.split(";")]])
    assert replies[0] == replies[1] and replies[0][0].startswith("NOPERM")
