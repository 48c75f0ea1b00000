//===- Exchange.cpp - The messages between a test and a program -----------===//

#include "Program.h"
#include "fvs/Support/ParseJSON.h"
#include "fvs/Testing/Runner.h"
#include "fvs/Testing/Wire.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace fvs;
using namespace fvs::testing;
namespace json = llvm::json;

static constexpr size_t MaxQueued = 10'000, MaxShown = 200, MaxListed = 8;

Runner::Runner(Oracle &Model, StepTable &Steps, const TestGraph *G,
               const RunOptions &Options, Budget &Limits)
    : Model(Model), M(Model.system().module()), Steps(Steps), G(G),
      Options(Options), Limits(Limits), Seen(Model, G) {}

Runner::~Runner() { finish(); }

static std::string abridge(StringRef Text) {
  return makePrintable(Text.take_front(MaxShown)) +
         (Text.size() > MaxShown ? "..." : "");
}

static std::string textOf(const json::Value &JSON) {
  return llvm::formatv("{0}", JSON);
}

static Program::Clock::time_point after(double Seconds) {
  return Program::Clock::now() +
         std::chrono::microseconds(int64_t(std::min(Seconds, 1e8) * 1e6));
}

static std::string silence(double Seconds) {
  std::string Text;
  llvm::raw_string_ostream(Text)
      << "nothing within " << llvm::format("%g s", Seconds);
  return Text;
}

void Runner::fail(const Twine &Wanted, const Twine &Got) {
  Now.K = Outcome::Failed;
  Now.Wanted = Wanted.str();
  Now.Got = abridge(Got.str());
}

bool Runner::isOver() {
  if (Error E = Limits.check(0, "the run of the tests"))
    Limit = toString(std::move(E));
  return Now.K != Outcome::Passed || !Seen.at() || !Limit.empty();
}

double Runner::timeoutOf(StringRef Name) const {
  auto It = Options.Timeouts.find(Name);
  return It == Options.Timeouts.end() ? Options.Timeout : It->second;
}

std::string Runner::describe(const Oracle::Options &Allowed) {
  SmallVector<StringRef> Texts;
  for (StepId Id : ArrayRef(Allowed.Listed).take_front(MaxListed))
    Texts.push_back(Steps.text(Id));
  if (Allowed.Unlisted || Allowed.Listed.size() > MaxListed)
    Texts.push_back("another step that the model allows");
  return llvm::join(Texts, " or ");
}

bool Runner::queue(StringRef Name, const json::Object &Message) {
  const Event *Ev = M.Symbols.findEvent(Name);
  if (Ev && !llvm::is_contained(Model.system().unit().Shows.Offers, Ev))
    return HasSlicedEvent = true;
  const json::Object None, *Args = &None;
  if (Message.get("args"))
    Args = Message.getObject("args");
  SmallVector<Value> Values;
  if (!Ev || !Steps.isObservable(*Ev))
    Problem = "an event that is no observable action: ";
  else if (!Args || !readFields(M.Ctx, Ev->Params, *Args, Values))
    Problem = "an event whose arguments do not fit its parameters: ";
  else if (Queue.size() == MaxQueued)
    Problem = "a flood of output: 10000 events are queued before ";
  else
    Queue.push_back(Steps.intern(*Ev, Values));
  return Problem.empty();
}

/// Whether \p Line is what is awaited. An event is queued in any case.
bool Runner::accept(StringRef Line, bool WantsAnswer) {
  // .NET's writers begin with a byte-order mark.
  Line.consume_front("\xEF\xBB\xBF");
  Line = Line.trim();
  if (Line.empty())
    return false;
  auto Parsed = llvm::expectedToStdOptional(parseJSON(Line));
  json::Object *Message = Parsed ? Parsed->getAsObject() : nullptr;
  if (auto Name = Message ? Message->getString("event") : std::nullopt) {
    if (queue(*Name, *Message))
      return !WantsAnswer && !Queue.empty();
  } else if (!Message || !Message->get("return")) {
    Problem = Parsed ? "a line that is no answer and no event: "
                     : "a line that is not JSON: ";
  } else if (!WantsAnswer) {
    Problem = "an answer that nothing asked for: ";
  } else {
    Answer = std::move(*Message->get("return"));
    NumBeforeAnswer = Queue.size();
    return HasAnswered = true;
  }
  Problem += Line;
  return false;
}

bool Runner::receive(double Seconds, bool WantsAnswer) {
  auto Deadline = after(Seconds);
  for (bool IsLate = false; Problem.empty() && !IsLate;) {
    std::optional<StringRef> Line = Process->readLine(Deadline);
    auto IsCutOff = [&] {
      return !Line && Process->Problem.empty() && !Process->rest().empty();
    };
    // The wait for an event may be brief, but one that has begun may end.
    IsLate = !WantsAnswer && IsCutOff();
    if (IsLate)
      Line = Process->readLine(after(Options.Timeout));
    if (!Line) {
      Problem = IsCutOff() ? "a line with no end: " + Process->rest().str()
                           : Process->Problem;
      break;
    }
    if (accept(*Line, WantsAnswer))
      return true;
  }
  return false;
}

/// Sets Answer, or else Problem.
bool Runner::ask(StringRef Request, double Seconds) {
  if (!Process->send(Request, after(Seconds)))
    Problem = Process->Problem;
  if (!receive(Seconds, /*WantsAnswer=*/true) && Problem.empty())
    Problem = silence(Seconds);
  while (Problem.empty() && Process->hasLine())
    accept(*Process->readLine({}), /*WantsAnswer=*/false);
  return Problem.empty();
}

StringRef Runner::requestFor(StepId Call) {
  std::string &Text = Requests[Call];
  if (!Text.empty())
    return Text;
  const Step &S = Steps[Call];
  llvm::raw_string_ostream Line(Text);
  Line << "{\"call\": " << json::Value(S.Ev->Name) << ", \"args\": {";
  llvm::interleaveComma(llvm::seq(S.Args.size()), Line, [&](size_t I) {
    json::OStream OS(Line << json::Value(S.Ev->Params[I].Name) << ": ");
    printJSON(OS, M.Ctx, *S.Ev->Params[I].Ty, S.Args[I]);
  });
  Line << "}}\n";
  return Text;
}

void Runner::begin() {
  Now = {};
  Problem.clear();
  Queue.clear();
  HasSlicedEvent = false;
  Crossed.clear();
  Seen.start();
  Cursor = 0;
  if (!Process)
    if (Error E = Program::start(Options.Command).moveInto(Process)) {
      CannotRun = toString(std::move(E));
      return fail("", "");
    }
  if (!ask("{\"reset\": true}\n", timeoutOf("reset")))
    return fail("an answer to the reset", Problem);
  // What came before the answer belongs to the last test.
  Queue.erase(Queue.begin(), Queue.begin() + NumBeforeAnswer);
  checkView();
}

/// Of the first events in the queue, one that the model forbids after those
/// before it. Notes one that only a slice holds back.
std::optional<StepId> Runner::findStray(size_t NumEvents) {
  auto End = Queue.begin() + NumEvents;
  std::optional<StepId> Stray;
  for (size_t I = 0; I != Seen.size() && !HasSlicedEvent; ++I) {
    Position At = Seen.at(I);
    auto Stuck = std::find_if(Queue.begin(), End, [&](StepId Id) {
      Position Next = Model.take(At, Id);
      At = Next ? Next : At;
      return !Next;
    });
    if (Stuck == End)
      return std::nullopt;
    Stray = *Stuck;
    HasSlicedEvent = !Model.forbids(At, *Stuck);
  }
  return HasSlicedEvent ? std::nullopt : Stray;
}

Expected<Outcome> Runner::end() {
  if (Now.K == Outcome::Passed)
    if (std::optional<StepId> Stray = findStray(Queue.size()))
      fail("only events that the model allows",
           "the event " + Steps.text(*Stray));
  Now.NumQueued = Queue.size();
  if (Now.K == Outcome::Failed && Seen.Race)
    Now.Raced = {*Seen.Race, Seen.numSettled()};
  // So far it holds only the step that was expected, if one was.
  std::vector<StepId> Last =
      std::exchange(Now.Steps, Seen.finish(Now.K != Outcome::Failed));
  llvm::append_range(Now.Steps, Last);
  // After a failure, not even a reset can be trusted.
  if (Now.K == Outcome::Failed && Process) {
    Now.Errors = makePrintable(StringRef(Process->Errors).trim());
    if (Process->WasNotFound && !HasAnswered)
      CannotRun = "cannot run '" + Options.Command + "': " + Now.Errors;
    // A fresh start would often bring just the same race again.
    if (!Now.Raced || !Problem.empty())
      Process.reset();
  }
  if (Now.Raced)
    Now.K = Outcome::Inconclusive;
  if (!CannotRun.empty())
    return inputError(CannotRun);
  if (Error E = Model.takeError())
    return E;
  if (!Limit.empty())
    return limitError(Limit);
  return std::move(Now);
}

std::optional<Outcome> Runner::finish() {
  if (!Process)
    return std::nullopt;
  Process->closeInput();
  Problem.clear();
  for (auto Deadline = after(0.5); Problem.empty(); Queue.clear()) {
    std::optional<StringRef> Line = Process->readLine(Deadline);
    accept(Line.value_or(Process->lastWords()), /*WantsAnswer=*/false);
    if (!Line)
      break;
  }
  Now = {};
  if (!Problem.empty())
    fail("nothing but events after the last answer", Problem);
  else if (Process->WasSignalled)
    fail("an end without a crash", Process->Problem);
  Now.Errors = makePrintable(StringRef(Process->Errors).trim());
  Process.reset();
  return Now.K == Outcome::Failed ? std::optional(Now) : std::nullopt;
}

static bool fitsView(Context &Ctx, Oracle::View Wanted,
                     const json::Value &Got) {
  const json::Array *Items = Got.getAsArray();
  if (Wanted.size() > 1 && (!Items || Items->size() != Wanted.size()))
    return false;
  for (auto [I, Part] : llvm::enumerate(Wanted))
    if (readJSON(Ctx, *Part.first, Wanted.size() > 1 ? (*Items)[I] : Got) !=
        Part.second)
      return false;
  return true;
}

void Runner::checkView() {
  if (!Model.hasView())
    return Seen.settle();
  if (!ask("{\"view\": true}\n", timeoutOf("view")))
    return fail("the view", Problem);
  auto Fits = [&](Oracle::View V) { return fitsView(M.Ctx, V, Answer); };
  // The view may already show what the queued events have done.
  if (Seen.keep([&](Position At) {
        Position Ahead = At, Left = Model.narrow(At, Fits);
        for (size_t I = 0; !Left && Ahead && I != Queue.size(); ++I)
          Left = Model.narrow(Ahead = Model.take(Ahead, Queue[I]), Fits);
        return Left && !Queue.empty() ? At : Left;
      }))
    return Seen.settle();
  std::string Wanted;
  llvm::raw_string_ostream Text(Wanted);
  size_t NumShown = 0;
  Model.narrow(Seen.at(), [&](Oracle::View V) {
    if (NumShown++ >= MaxListed)
      return true;
    json::OStream OS(Text << (NumShown > 1 ? " or " : ""));
    auto Print = [&] {
      for (auto [Ty, Val] : V)
        printJSON(OS, M.Ctx, *Ty, Val);
    };
    V.size() == 1 ? Print() : OS.array(Print);
    return true;
  });
  fail("the view " + Wanted, "the view " + textOf(Answer));
}

void Runner::noteRace(StepId Call, Position From, bool IsRace) {
  const Event *Ev = Steps[Call].Ev;
  if (IsRace) {
    Crossed.insert(Ev);
    ++Streaks[Ev];
  }
  if (IsRace || !Streaks.contains(Ev))
    return;
  Oracle::Options Events = Model.events(From);
  if (Events.Unlisted || llvm::any_of(Events.Listed, [&](StepId Early) {
        return Model.options(Model.take(From, Early), Call).empty();
      }))
    Streaks.erase(Ev);
}

void Runner::call(StepId Call) {
  const Event &Ev = *Steps[Call].Ev;
  bool HasResult = Steps.hasResult(Ev);
  std::optional<StepId> Taken;
  bool IsAnswered = ask(requestFor(Call), timeoutOf(Ev.Name));
  if (IsAnswered && !HasResult && Answer.kind() == json::Value::Null) {
    Taken = Call;
  } else if (auto Result = IsAnswered && HasResult
                               ? readJSON(M.Ctx, *Ev.Params.back().Ty, Answer)
                               : std::nullopt) {
    SmallVector<Value> Args(Steps[Call].Args.begin(), Steps[Call].Args.end());
    Args.push_back(*Result);
    Taken = Steps.intern(Ev, Args);
  }
  size_t NumEarly = IsAnswered ? NumBeforeAnswer : Queue.size();
  // What a slice holds back now, the model may forbid after the call.
  if (NumEarly)
    findStray(NumEarly);
  Position From = Seen.at();
  size_t Length = Seen.length();
  bool Fits = Seen.takeAmong(Call, Taken, Queue, NumEarly);
  noteRace(Call, From, Seen.Race == Length);
  if (Fits)
    return checkView();

  std::string Got = Problem;
  if (Taken)
    Got = Steps.text(*Taken);
  else if (IsAnswered)
    Got = "the result " + textOf(Answer) +
          (HasResult ? ", which is no '" + Ev.Params.back().Ty->str() + "'"
                     : ", where the action has none");
  if (IsAnswered && NumEarly && Model.take(Seen.at(), Queue[0]))
    Got += ", after the event " + Steps.text(Queue[0]).str();
  Oracle::Options Allowed = Model.options(Seen.at(), Call);
  Now.Steps = {Allowed.Listed.empty() ? Call : Allowed.Listed[0]};
  fail(describe(Allowed), Got);
}

bool Runner::takeQueued() {
  if (Queue.empty() || isOver() || !Seen.take(Queue.front()))
    return false;
  Queue.pop_front();
  checkView();
  return true;
}

/// Takes an event, if the model allows any and one comes.
bool Runner::awaitEvent() {
  Position At = Seen.at();
  Oracle::Options Allowed = Model.events(At);
  if (Allowed.empty())
    return false;
  double Seconds = 0;
  bool IsOwed = false;
  for (size_t I = 0; I != Seen.size(); ++I) {
    IsOwed |= Model.owesEvent(Seen.at(I));
    Oracle::Options Some = Model.events(Seen.at(I));
    Seconds = std::max(Seconds, Some.Unlisted ? Options.Timeout : 0);
    for (StepId Id : Some.Listed)
      Seconds = std::max(Seconds, timeoutOf(Steps[Id].Ev->Name));
  }
  // An event that the program need not send is worth one whole time-out.
  unsigned NumSilences = IsOwed ? 0 : Silences.lookup(At);
  if (NumSilences)
    Seconds = NumSilences > MaxRefusals ? 0 : std::min(Seconds, Moment);
  if (Queue.empty())
    receive(Seconds, /*WantsAnswer=*/false);
  if (Problem.empty() && Queue.empty() && Seen.keep([&](Position P) {
        return Model.owesEvent(P) ? Oracle::Nowhere : P;
      })) {
    ++Silences[At];
    return false;
  }
  if (NumSilences)
    Silences[At] = 1;
  if (Problem.empty() && (takeQueued() || isOver()))
    return !isOver();
  if (!Allowed.Listed.empty())
    Now.Steps = {Allowed.Listed[0]};
  fail("the event " + describe(Allowed),
       !Problem.empty() ? Problem
       : Queue.empty()  ? silence(Seconds)
                        : "the event " + Steps.text(Queue.front()).str());
  return false;
}
