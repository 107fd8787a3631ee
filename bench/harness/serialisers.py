"""The rows of a table, as the real serialisers of four languages write them. Each language must be installed."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

from harness.workloads import Record, Workload, from_file

# Each program reads lines of tab-separated names and values, and prints each row's serialised form in hex. A value that
# reads as a number becomes one, and an empty value becomes null.
PHP = r"""<?php
while (($line = fgets(STDIN)) !== false) {
  $row = [];
  foreach (array_chunk(explode("\t", rtrim($line, "\n")), 2) as [$name, $text])
    $row[$name] = $text === "" ? null : (preg_match('/^-?(0|[1-9]\d{0,8})(\.\d+)?$/', $text) ? $text + 0 : $text);
  echo bin2hex(serialize($row)), "\n";
}"""
RUBY = r"""
STDIN.set_encoding("UTF-8").each_line do |line|
  row = line.chomp.split("\t", -1).each_slice(2).to_h do |name, text|
    number = text.match(/\A-?(0|[1-9]\d{0,8})(\.\d+)?\z/)
    [name.to_sym, text.empty? ? nil : number.nil? ? text : number[2] ? text.to_f : text.to_i]
  end
  puts Marshal.dump(row).unpack1("H*")
end"""
PYTHON = r"""
import pickle, re, sys
def typed(text):
    number = re.fullmatch(r"-?(0|[1-9]\d{0,8})(\.\d+)?", text)
    return (float if number[2] else int)(text) if number else text or None
for line in sys.stdin.buffer:
    cells = line.decode().rstrip("\n").split("\t")
    print(pickle.dumps(dict(zip(cells[::2], map(typed, cells[1::2])))).hex())"""
JAVA = r"""
import java.io.*;
import java.util.*;
class Rows {
  static Object typed(String text) {
    if (!text.matches("-?(0|[1-9]\\d{0,8})(\\.\\d+)?")) return text.isEmpty() ? null : text;
    return text.contains(".") ? (Object) Double.valueOf(text) : (Object) Long.valueOf(text);
  }
  public static void main(String[] arguments) throws IOException {
    var lines = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = lines.readLine()) != null;) {
      String[] cells = line.split("\t", -1);
      var row = new HashMap<String, Object>();
      for (int i = 0; i < cells.length; i += 2) row.put(cells[i], typed(cells[i + 1]));
      var bytes = new ByteArrayOutputStream();
      try (var out = new ObjectOutputStream(bytes)) { out.writeObject(row); }
      System.out.println(HexFormat.of().formatHex(bytes.toByteArray()));
    }
  }
}"""
LANGUAGES = {"php": ("php", PHP), "ruby": ("ruby", RUBY), "python": (sys.executable, PYTHON), "java": ("java", JAVA)}


def serialised(language: str, table: Path) -> Workload:
    """Each row of NAME.csv.zst becomes one string, keyed by its first column."""
    interpreter, source = LANGUAGES[language]
    rows = from_file(table)
    records = list(rows.generate(rows.size, Random()))
    lines = b"".join(b"\t".join(b" ".join(item.split()) for item in record.items) + b"\n" for record in records)
    with tempfile.NamedTemporaryFile("w", suffix=f".{language}") as program:
        print(source, file=program, flush=True)
        written = subprocess.run([interpreter, program.name], input=lines, check=True, stdout=subprocess.PIPE).stdout
    values = map(bytes.fromhex, written.decode().split())
    strings = [Record("string", record.key, [value]) for record, value in zip(records, values, strict=True)]
    return Workload(lambda count, _: iter(strings[:count]), len(strings), None)
