"""Seeded data in the forms that frameworks write."""

from __future__ import annotations

import base64
import binascii
import json
import pickle
import struct
from collections.abc import Callable, Iterator
from decimal import Decimal
from random import Random

from harness.draw import VOCABULARY, Draw
from harness.workloads import Record, Workload

STATUSES = ["delivered", "shipped", "paid", "pending", "cancelled", "refunded"]
LOCALES = ["en_US", "de_DE", "fr_FR", "en_GB", "es_ES", "ja_JP", "pt_BR"]


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def php(value: object) -> str:
    if isinstance(value, dict):
        return f"a:{len(value)}:{{{''.join(php(k) + php(v) for k, v in value.items())}}}"
    return f"i:{value};" if isinstance(value, int) else f's:{len(str(value))}:"{value}";'


def php_sessions(_: int, d: Draw) -> Record:
    name, mail = d.person()
    session = {
        "_token": d.bytes(20).hex(),
        "user": {"id": d.below(5_000_000), "name": name, "email": mail, "locale": d.popular(LOCALES)},
        "cart": {i: {"sku": d.below(90_000), "qty": 1 + d.popular(range(5))} for i in range(d.popular(range(5)))},
        "last_activity": 1_790_000_000 + d.below(1440),
        "ip": d.ip(),
    }
    key = "PHPREDIS_SESSION:" + d.chars("0123456789abcdefghijklmnopqrstuv", 26)
    return Record("string", key.encode(), ["".join(f"{k}|{php(v)}" for k, v in session.items()).encode()], 86_400)


def pickled_rows(i: int, d: Draw) -> Record:
    name, mail = d.person()
    row = {"id": i, "name": name, "email": mail, "is_active": d.popular([True, False]), "locale": d.popular(LOCALES),
           "balance": Decimal(d.below(10**6)) / 100, "date_joined": d.moment(900), "last_login": d.moment()}
    return Record("string", b":1:account_%d" % i, [pickle.dumps(row, 5)], 86_400)


def api_responses(_: int, d: Draw) -> Record:
    order = d.ulid()
    items = [{"sku": f"SKU-{d.below(90_000):06d}", "title": d.words(3), "quantity": 1 + d.popular(range(5)),
              "unit_price": d.below(20_000) / 100} for _ in range(1 + d.popular(range(4)))]
    body = {"id": order, "customer_id": d.uuid(), "status": d.popular(STATUSES), "currency": "EUR", "items": items,
            "created_at": d.moment().isoformat() + "Z", "updated_at": d.moment().isoformat() + "Z",
            "links": {"self": f"https://shop.example/api/v2/orders/{order}"}}
    return Record("string", f"api:v2:order:{order}".encode(), [compact(body)], 86_400)


def scheduled_jobs(_: int, d: Draw) -> Record:
    worker, queue = d.popular([("ReminderMailJob", "mailers"), ("SyncAccountJob", "default"), ("ReindexJob", "low")])
    job = {"retry": True, "queue": queue, "class": worker, "args": [d.below(5_000_000), d.popular(STATUSES)],
           "jid": d.bytes(12).hex(), "created_at": 1_790_000_000 + d.below(86_400 * 10**6) / 10**6}
    return Record("zset", b"schedule", [b"%d" % (1_790_100_000 + d.below(10**6)), compact(job)])


def task_results(_: int, d: Draw) -> Record:
    task, done = d.uuid(), d.moment(1).replace(microsecond=d.below(10**6))
    result = {"status": "SUCCESS", "result": d.below(1000), "traceback": None, "children": [],
              "date_done": done.isoformat(timespec="microseconds") + "+00:00", "task_id": task}
    return Record("string", f"celery-task-meta-{task}".encode(), [json.dumps(result).encode()], 86_400)


def java_number(name: str, serial: int, form: str, value: int) -> bytes:
    def described(text: str, uid: int) -> bytes:
        return b"r" + struct.pack(">H", len(text)) + text.encode() + struct.pack(">Q", uid) + b"\x02"

    field = b"\0\x01" + (b"J" if form == "q" else b"I") + b"\0\x05valuex"
    number = described("java.lang.Number", 0x86AC951D0B94E08B) + b"\0\0xp"
    return b"\xac\xed\0\x05s" + described(name, serial) + field + number + struct.pack(">" + form, value)


def java_sessions(_: int, d: Draw) -> Record:
    def long(value: int) -> bytes:
        return java_number("java.lang.Long", 0x3B8BE490CC8F23DF, "q", value)

    def string(text: str) -> bytes:
        return b"\xac\xed\0\x05t" + struct.pack(">H", len(text)) + text.encode()

    created = 1_790_000_000_000 + d.below(86_400_000)
    items = [b"creationTime", long(created), b"lastAccessedTime", long(created + d.below(1_800_000)),
             b"maxInactiveInterval", java_number("java.lang.Integer", 0x12E2A0A4F7818738, "i", 1800),
             b"sessionAttr:csrf", string(d.uuid()), b"sessionAttr:user", string(d.person()[1])]
    return Record("hash", f"spring:session:sessions:{d.uuid()}".encode(), items)


def access_tokens(_: int, d: Draw) -> Record:
    issued = 1_790_000_000 + d.below(86_400)
    claims = {"iss": "https://login.shop.example", "sub": str(d.below(5_000_000)), "aud": "storefront", "iat": issued,
              "exp": issued + 3600, "scope": d.popular(["openid profile", "openid orders:read", "openid admin"])}
    parts = [compact({"alg": "HS256", "typ": "JWT"}), compact(claims), d.bytes(32)]
    token = b".".join(base64.urlsafe_b64encode(part).rstrip(b"=") for part in parts)
    return Record("string", b"auth:token:" + d.bytes(16).hex().encode(), [token], 86_400)


def html_fragments(i: int, d: Draw) -> Record:
    title = d.words(3)
    reviews = "".join(f'\n      <li class="review"><span class="stars stars--{1 + d.below(5)}"></span>'
                      f'<p class="review__text">{d.words(12)}</p></li>' for _ in range(d.below(6)))
    page = f"""<article class="card card--product" id="product_{i}" data-controller="product">
  <a class="card__link" href="/products/{i}-{title.replace(" ", "-")}">
    <img class="card__image" loading="lazy" src="https://cdn.shop.example/p/{d.bytes(8).hex()}.webp" alt="{title}">
    <h3 class="card__title">{title}</h3>
  </a>
  <p class="card__price"><span class="currency">$</span>{d.below(20_000) / 100:.2f}</p>
  <ul class="reviews">{reviews}
  </ul>
  <form class="button_to" method="post" action="/cart/items?product_id={i}">
    <button class="button button--primary" type="submit">Add to cart</button>
  </form>
</article>"""
    key = f"views/products/_card:9f2c41d07be35a6688e1c0d2b7a4f513/products/{i}-{d.moment():%Y%m%d%H%M%S}"
    return Record("string", key.encode(), [page.encode()])


def tenant_settings(i: int, d: Draw) -> Record:
    tenant = f"{VOCABULARY[i % 2000]}-{VOCABULARY[-1 - i % 2000]}"
    value = {"theme": d.popular(["light", "dark"]), "locale": d.popular(LOCALES), "per_page": d.popular([25, 50, 100])}
    return Record("string", f"{tenant}:user:{i // 2000}:prefs".encode(), [compact(value)])


def address_index(_: int, d: Draw) -> Record:
    return Record("string", f"email:{d.person()[1]}".encode(), [b"%d" % d.below(5_000_000)])


def daily_counters(i: int, d: Draw) -> Record:
    """The id is not the key's last number."""
    return Record("string", b"views:%d:2026-12-%02d" % (i // 3, 29 + i % 3), [b"%d" % d.popular(range(2000))], 86_400)


def hourly_counts(i: int, d: Draw) -> Record:
    """Hashes whose field names are data."""
    hours = [1_790_000_000 // 3600 * 3600 + 3600 * hour for hour in range(168) if d.below(2)]
    return Record("hash", b"hits:%d" % i, [b"%d" % n for hour in hours for n in (hour, d.popular(range(300)))])


def flags(i: int, d: Draw) -> Record:
    return Record("string", b"user:%d:subscribed" % i, [b"%d" % d.below(2)])


def one_shard(i: int, d: Draw) -> Record | None:
    """The numbered workload, as one primary of six sees it."""
    key = b"u:%d" % i
    return Record("string", key, [b"v:%d" % i]) if binascii.crc_hqx(key, 0) % 16384 < 16384 // 6 else None


Maker = Callable[[int, Draw], "Record | None"]


def records(make: Maker, count: int, draw: Draw) -> Iterator[Record]:
    seen: set[bytes] = set()
    i = 0
    while len(seen) < count:
        record, i = make(i, draw), i + 1
        if record and (name := record.items[1] if record.kind == "zset" else record.key) not in seen:
            seen.add(name)
            yield record


def workload(make: Maker, size: int) -> Workload:
    return Workload(lambda count, rng: records(make, count, Draw(rng)), size, None)


def floor_bytes(make: Maker) -> float:
    """The information in a record, without its TTL or any index. No lossless store gets much below it."""
    draw = Draw(Random(1))
    count = len(list(records(make, 5000, draw)))
    return draw.bits / 8 / count


SIZES: dict[Maker, int] = {
    php_sessions: 200_000, pickled_rows: 200_000, api_responses: 200_000, scheduled_jobs: 200_000,
    task_results: 200_000, java_sessions: 200_000, access_tokens: 200_000, html_fragments: 100_000,
    tenant_settings: 600_000, address_index: 600_000, daily_counters: 1_000_000, hourly_counts: 50_000,
    flags: 2_000_000, one_shard: 1_000_000,
}
MAKERS = {make.__name__.replace("_", "-"): make for make in SIZES}
APPLICATIONS = {name: workload(make, SIZES[make]) for name, make in MAKERS.items()}
