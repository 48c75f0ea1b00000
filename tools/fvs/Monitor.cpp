//===- Monitor.cpp - fvs monitor ------------------------------------------===//

#include "fvs/Driver/Monitor.h"
#include "Command.h"

using namespace fvs;
namespace cl = llvm::cl;

static ExitCode run();
static Command Monitor("monitor", "Check a log against the rules and systems",
                       run);

template <typename Option> struct MonitorOption : Option {
  template <typename... Modifiers>
  MonitorOption(StringRef Name, StringRef Help, const Modifiers &...Rest)
      : Option(Name, cl::desc(Help), OptionOf{Monitor}, Rest...) {}
};
using Text = MonitorOption<cl::opt<std::string>>;
using Texts = MonitorOption<cl::list<std::string>>;
using Flag = MonitorOption<cl::opt<bool>>;

static Text Path("trace", "The log, or - for standard input",
                 cl::value_desc("log"), cl::Required);
static MonitorOption<cl::opt<LogFormat>>
    Format("format", "The kind of log, if its name does not say",
           cl::value_desc("text|csv|jsonl|xes"),
           cl::values(clEnumValN(LogFormat::Text, "text", "a step a line"),
                      clEnumValN(LogFormat::CSV, "csv", "CSV or TSV"),
                      clEnumValN(LogFormat::JSONLines, "jsonl", "JSON Lines"),
                      clEnumValN(LogFormat::XES, "xes", "an XES process log")));
static Text Key("key", "The column that splits the log into traces",
                cl::value_desc("column"));
static Text EventColumn("event", "The column that names the event",
                        cl::value_desc("column"));
static Texts Columns("column", "The column for a parameter or a signal",
                     cl::value_desc("name=column"));
static Texts Defaults("default", "The value of one that the log leaves out",
                      cl::value_desc("name=value"));
static Flag NoHeader("no-header", "Each row is an event and its arguments");
static Flag IgnoreUnknown("ignore-unknown", "Drop undeclared events");
static Flag IsOpen("open", "The log is a prefix, so pending is no failure");
static Flag ShowAll("all", "Show every finding");
static Flag Explains("explain", "Explain findings in long logs too");
static Flag AsJSON("json", "Write one JSON object a line");

static Error splitPairs(const Texts &Option,
                        std::vector<std::pair<std::string, std::string>> &To) {
  for (StringRef Pair : Option) {
    auto [Name, Meaning] = Pair.split('=');
    if (Name.trim().empty() || Meaning.trim().empty())
      return inputError("--" + Option.ArgStr + " takes " + Option.ValueStr +
                        ", not '" + Pair + "'");
    To.emplace_back(Name.trim(), Meaning.trim());
  }
  return Error::success();
}

static Expected<ExitCode> monitor(Compilation &C, raw_ostream &OS) {
  LogOptions Log{Path, Format, Key, EventColumn, NoHeader, IgnoreUnknown};
  if (Error E = llvm::joinErrors(splitPairs(Columns, Log.Columns),
                                 splitPairs(Defaults, Log.Defaults)))
    return E;
  return monitorLog(C, {std::move(Log), IsOpen, AsJSON, ShowAll, Explains}, OS);
}

static ExitCode run() {
  return runOnFiles(monitor,
                    [](Compilation &C) { C.M.Ctx.UnlimitedOpaque = true; });
}
