"""systems.py FIRST COUNT COMPILER...: runs random systems with unlimited data, compiled and not.

The verdict and the first violating step must be the same, and so must an error in the model.
Traces are grown a step at a time, mostly by steps that `fvs monitor` allows, to get deep.
"""

import json
import random
import subprocess
import sys
from pathlib import Path

Step = tuple[str, str, int]
Result = tuple[str, int]
EVENTS = ["a", "b", "c", "e", "g"]
TYPES = "type T = opaque 2; type R = { who: list<T>, n: 0..3 };\n"
DECLARATIONS = "event a, b, c(x: T), e(n: 0..3), g(result: int);\n"
VARIABLES = """var s: set<T>; var q: list<int>; var m: map<T, int>; var w: map<0..9999, 0..3>;
  var r: R; var f: map<bool, list<bool, 2>>; var k: int; var j: 0..2 = any where j != 1;
"""
TESTS = ["s == {}", "q != []", "len(q) < 2", "k % 2 == 0", "k < 3", "j > 0", 'm["k"] > 0',
         "w[j] == 1", "r.n < 2", "f[true][1]", "(exists u in s: m[u] == 0)", "(k in q)",
         "m == [_: 0]", "len(r.who) < 2"]
UPDATES = ["k = k + 1;", "j = (j + 1) % 3;", "q = q + [k];", "require q != []; q = rest(q);",
           "s = {};", "forall u in s { m[u] = m[u] + 1; }", "r.n = j;", "w[k % 3] = j + 1;",
           "f[k % 2 == 0][j % 2] = true;", "choose u in s { s = s - {u}; }", "r.n = r.n + 1;",
           "choose i in 0..1 { k = k + i; }", "if q != [] { q[0] = k; } else { j = 0; }",
           "forall u in s { k = m[u]; }", "let t = k * 2; q = [t];"]
OWN_TESTS = {"c": ["x in s", "x !in s", "m[x] < 2", "x in r.who"], "e": ["n == j", "n > r.n"]}
OWN_UPDATES = {"c": ["s = s + {x};", "m[x] = k;", "r.who = r.who + [x];", "s = s - {x};"],
               "e": ["k = n;", "w[n] = 2;", "r = r with {n: n};"]}


def guard(rng: random.Random, event: str) -> str:
    tests = TESTS + 4 * OWN_TESTS.get(event, [])
    first, second = rng.choice(tests), rng.choice(tests)
    return rng.choice(["true", "true", first, f"!({first})", f"{first} || {second}"])


def body(rng: random.Random, event: str) -> str:
    return " ".join(rng.sample(UPDATES + 4 * OWN_UPDATES.get(event, []), rng.randint(0, 2)))


def protocol(rng: random.Random, name: str) -> str:
    lines = [f"protocol {name} {{ {VARIABLES} initial s0; final s{rng.randrange(3)};"]
    for number in range(9):
        event = rng.choice(EVENTS)
        pattern = rng.choice(["g(k)", "g[result in q]", "g"]) if event == "g" else event
        if "[" not in pattern:
            pattern += f" [{guard(rng, event)}]"
        lines.append(f"s{number % 3} -> s{(number + 1) % 3 if number < 3 else rng.randrange(4)}: "
                     f"{pattern} {{ {body(rng, event)} }};")
    lines.append(f"s{rng.randrange(2)} -> s2: internal [{guard(rng, '')}] {{ {body(rng, '')} }};")
    return "\n".join(lines) + "\n}\n"


def model(rng: random.Random, name: str) -> str:
    steps = rng.choice(["", "step { k = k + 1; } ", "step until fixpoint { require q != []; "
                        "k = k + first(q); q = rest(q); } "])
    accepting = rng.choice(["", f"accepting {guard(rng, '')};", "accepting !enabled(e(1));"])
    return f"""model {name} {{ {VARIABLES}
  signal full(i: 0..2) = len(q) > i;
  action a requires {guard(rng, "a")} {{ {steps}{body(rng, "a")} }}
  action b requires !full(j) {{ {body(rng, "b")} }}
  action c(x: T) requires {guard(rng, "c")} {{ {body(rng, "c")} }}
  action e(n: 0..3) requires {guard(rng, "e")} {{ {body(rng, "e")} }}
  action g: int {{ if j == 0 {{ return k % 4; }} choose i in q {{ j = 0; return i; }} }}
  internal action Drop(x: T) requires x in s && ({guard(rng, "c")}) {{ s = s - {{x}}; }}
  {accepting}
}}
"""


def term(rng: random.Random, depth: int, bound: bool) -> str:
    if not depth:
        return rng.choice(["a", "b", "c", "e[n > 0]", "g", "_", "!a", "...", "Calm", "Twice(2)"]
                          + ["c(u)", "e(i)"] * 4 * bound)
    if not bound and rng.random() < 0.4:
        return f"(let u: T in let i: 0..3 in {term(rng, depth, True)})*"
    left, right = term(rng, depth - 1, bound), term(rng, rng.randrange(depth), bound)
    return rng.choice([f"({left} {operator} {right})" for operator in
                       ["|", "|", ";", ";", "&", "|||", "|?|", "->"]]
                      + [f"({left} | {right}){times}" for times in ["*", "+", "{1,2}", "{2,}"]])


def composition(rng: random.Random) -> str:
    return f"""peer L, W;
message a, c(x: T): L -> W;
message b, e(n: 0..3), g(result: int): W -> L;
composition Both {{
  peer L {{ var s: set<T>; initial p; final p;
    p -> o: !c [{rng.choice(["x !in s", "true"])}] {{ s = s + {{x}}; }}; p -> p: !a;
    o -> {rng.choice("op")}: ?b; o -> p: ?e [n < 3]; p -> p: ?g; }}
  peer W {{ var k: int; initial p; final p;
    p -> o: ?c {{ k = k + 1; }}; p -> {rng.choice("op")}: ?a;
    o -> p: !b; o -> p: !e(k % 4); p -> p: !g(k); }}
}}
"""


def specification(rng: random.Random, kind: int) -> str:
    if kind == 0:
        return DECLARATIONS + protocol(rng, "P")
    if kind == 1:
        return model(rng, "P")
    if kind == 4:
        return composition(rng)
    operand = model(rng, "P") if kind == 2 else DECLARATIONS + protocol(rng, "P")
    whole = rng.choice(["{} || P", "{} |?| P", "P || {}*", "({}; P)*", "P ||| {}"])
    return (operand + "rule Calm { never a -[next]-> e(1); }\n"
            "machine Twice(z: 0..3) { e(z); e(z) }\n"
            f"machine Whole {{ {whole.format(term(rng, 2, False))} }}\n")


def monitor(seed: int, chosen: list[str], traces: list[list[Step]]) -> list[Result]:
    rows = [f"{key},{event},{x},{n},{n}" for key, t in enumerate(traces) for event, x, n in t]
    Path(f"s{seed}.csv").write_text("\n".join(["key,event,x,n,result", *rows]))
    done = subprocess.run(["fvs", "monitor", f"s{seed}.fvs", "--trace", f"s{seed}.csv", "--key",
                           "key", "--json", *chosen], text=True, capture_output=True)
    assert done.returncode in (0, 1), (seed, done.stderr, done.stdout)
    findings = [json.loads(line) for line in done.stdout.splitlines()[:-1]]
    findings.sort(key=lambda f: (f["verdict"] != "pending", -f["line"], f["verdict"] == "error"))
    found = {int(f["key"]): f for f in findings}
    results, line = [], 2
    for key, trace in enumerate(traces):
        verdict = found[key]["verdict"] if key in found else "holds"
        stops = verdict not in ("holds", "pending")
        results.append((verdict, found[key]["line"] - line if stops else len(trace)))
        line += len(trace)
    return results


def prepare(seed: int) -> list[Result]:
    rng, kind = random.Random(seed), seed % 5
    system = ["P", "P", "Whole", "Whole", "Both"][kind]
    chosen = ["--system", system]
    Path(f"s{seed}.fvs").write_text(TYPES + specification(rng, kind))
    traces: list[list[Step]] = []
    going: list[list[Step]] = [[]]
    for _ in range(7):
        longer = [rng.choice(going) + [(rng.choice(EVENTS), rng.choice("klm"), rng.randrange(4))]
                  for _ in range(30)]
        traces += longer
        going = [t for t, (_, steps) in zip(longer, monitor(seed, chosen, longer))
                 if steps == len(t)] or going
    subprocess.run(["fvs", "compile", f"s{seed}.fvs", "--to", "cpp", *chosen, "-o",
                    f"s{seed}.h"], check=True, stderr=subprocess.DEVNULL)
    return monitor(seed, chosen, traces)


DRIVER = """
#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>
template <typename Monitor, typename Event> void replay(const char *Path) {
  std::ifstream Log(Path);
  std::string Row, Current = "0", Key, Name, X;
  Monitor M;
  int Steps = 0, N = 0;
  auto Finish = [&] {
    const char *Verdicts[] = {"holds", "pending", M.error() ? "error" : "violated"};
    std::cout << Verdicts[static_cast<int>(M.verdict())] << ' ' << Steps << '\\n';
    M.reset();
    Steps = 0;
  };
  for (std::getline(Log, Row); std::getline(Log, Row); Current = Key) {
    std::replace(Row.begin(), Row.end(), ',', ' ');
    std::istringstream(Row) >> Key >> Name >> X >> N;
    if (Key != Current)
      Finish();
    auto Verdict = Name == "c" ? M.c(X) : Name == "e" ? M.e(N) : Name == "g" ? M.g(N)
                   : M.step(Name == "a" ? Event::a : Event::b);
    Steps += Verdict != decltype(Verdict)::Violated;
  }
  Finish();
}
"""


def main() -> None:
    seeds = range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2]))
    expected = [(seed, key, result) for seed in seeds for key, result in enumerate(prepare(seed))]
    Path("all.cpp").write_text(
        "".join(f'#include "s{seed}.h"\n' for seed in seeds) + DRIVER + "int main() {\n"
        + "".join(f'replay<s{n}::Monitor, s{n}::Event>("s{n}.csv");\n' for n in seeds) + "}\n")
    subprocess.run([*sys.argv[3:], "all.cpp", "-o", "all"], check=True)
    lines = subprocess.run(["./all"], check=True, text=True, stdout=subprocess.PIPE).stdout
    wrong = [(seed, key, result, line) for line, (seed, key, result)
             in zip(lines.splitlines(), expected, strict=True) if line != "%s %d" % result]
    assert not wrong, list({w[0]: w for w in reversed(wrong)}.values())
    print("verdicts", *sorted({result[0] for _, _, result in expected}))


main()
