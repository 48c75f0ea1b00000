//===- Table.cpp - Steps from rows with named columns ---------------------===//

#include "Table.h"
#include "fvs/IR/Sweeper.h"
#include "fvs/Support/Diagnostics.h"

using namespace fvs;

using Pairs = ArrayRef<std::pair<std::string, std::string>>;

static const std::string *lookup(Pairs Options, StringRef Name) {
  for (const auto &[Key, Text] : llvm::reverse(Options))
    if (Key == Name)
      return &Text;
  return nullptr;
}

StringRef Table::eventColumnName() const {
  return Out.Options.EventColumn.empty() ? "event"
                                         : StringRef(Out.Options.EventColumn);
}

bool Table::needsEvents() const {
  return !Out.M.Symbols.events().empty() || !Out.Options.EventColumn.empty();
}

StringRef Table::columnName(StringRef Name) const {
  const std::string *Mapped = lookup(Out.Options.Columns, Name);
  return Mapped ? *Mapped : Name;
}

bool Table::Source::reads(size_t At) const {
  return llvm::is_contained(Columns, At) ||
         llvm::any_of(Fields, [&](const Source &F) { return F.reads(At); });
}

bool Table::Source::isGiven() const {
  return !Columns.empty() || Default ||
         llvm::any_of(Fields, [](const Source &F) { return F.isGiven(); });
}

/// \p Names go from the most particular to the most general.
Expected<Table::Source>
Table::locate(const Type &T, ArrayRef<std::string> Names, Finder Find) {
  Source S{.Ty = &T};
  llvm::append_range(KnownNames, Names);
  bool IsMapped = false;
  for (const std::string &Name : Names) {
    const std::string *Default = lookup(Out.Options.Defaults, Name);
    if (Default && !S.Default)
      if (Error E = Out.value(T, *Default).moveInto(S.Default))
        return inputError("--default " + Name + ": " +
                          llvm::toString(std::move(E)));
    if (IsMapped)
      continue;
    IsMapped = lookup(Out.Options.Columns, Name);
    S.Name = columnName(Name);
    Expected<Column> At = Find(S.Name);
    if (!At)
      return At.takeError();
    if (*At)
      S.Columns.push_back(**At);
  }
  for (const Field &F : T.Fields) {
    SmallVector<std::string> Parts;
    for (const std::string &Name : Names)
      Parts.push_back((columnName(Name) + "." + F.Name).str());
    if (Error E = locate(*F.Ty, Parts, Find).moveInto(S.Fields.emplace_back()))
      return E;
  }
  return S;
}

Error Table::bind(Finder Find) {
  if (Error E = Find(eventColumnName()).moveInto(EventAt))
    return E;
  if (Out.Summary.HasKeys)
    if (Error E = Find(Out.Options.KeyColumn).moveInto(KeyAt))
      return E;
  for (const Event *Ev : Out.M.Symbols.events()) {
    std::vector<Source> &Sources = Params.emplace_back();
    for (const Field &F : Ev->Params)
      if (Error E =
              locate(*F.Ty, {(Ev->Name + "." + F.Name).str(), F.Name.str()},
                     Find)
                  .moveInto(Sources.emplace_back()))
        return E;
  }
  for (const Signal *Sig : Out.M.Symbols.signals()) {
    if (Sig->K != Signal::Free || !Sig->Params.empty())
      continue;
    Expected<Source> S = locate(*Sig->Ty, Sig->Name.str(), Find);
    if (!S)
      return S.takeError();
    if (IsSparse && !S->Default)
      S->Default = Out.M.Ctx.defaultValue(*Sig->Ty);
    if (S->isGiven())
      Signals.emplace_back(SignalValue{Sig}, std::move(*S));
  }
  SmallVector<StringRef> Known(KnownNames.begin(), KnownNames.end());
  for (Pairs Given : {Pairs(Out.Options.Columns), Pairs(Out.Options.Defaults)})
    for (StringRef Name : llvm::make_first_range(Given))
      if (!llvm::is_contained(Known, Name))
        return inputError("'" + Name + "' is not a parameter or a signal" +
                          suggest(Name, Known));
  return Error::success();
}

bool Table::bindSignalInstance(StringRef Name, size_t At) {
  std::optional<SignalValue> S =
      llvm::expectedToOptional(Out.Parser.parseSignal(Name));
  if (!S || S->Args.empty() || S->Sig->K != Signal::Free)
    return false;
  for (auto &[Known, Earlier] : Signals)
    if (Known.Sig == S->Sig && Known.Args == S->Args) {
      Earlier.Columns.push_back(At);
      return true;
    }
  Sweeper::keep(Out.M.Ctx, S->Args);
  Source From{.Ty = S->Sig->Ty, .Name = Name.str(), .Columns = {At}};
  if (IsSparse)
    From.Default = Out.M.Ctx.defaultValue(*From.Ty);
  Sweeper::keep(Out.M.Ctx, From.Default.value_or(0));
  Signals.emplace_back(*S, std::move(From));
  return true;
}

Error Table::bindWanted() {
  for (const Signal *Sig : Out.Options.NeededSignals)
    if (!lookup(Out.Options.Defaults, Sig->Name))
      Out.Summary.Absent.push_back(Sig);
  return bind([&](StringRef Name) -> Expected<Column> {
    size_t At = llvm::find(Wanted, foldName(Name)) - Wanted.begin();
    if (At == Wanted.size())
      Wanted.push_back(foldName(Name));
    return At;
  });
}

Table::Column Table::findWanted(StringRef Name) {
  size_t At = llvm::find(Wanted, foldName(Name)) - Wanted.begin();
  // An argument may differ from another only in its letter case.
  if (At == Wanted.size() && bindSignalInstance(Name, At))
    Wanted.emplace_back();
  if (At == Wanted.size() || Name.trim().empty())
    return std::nullopt;
  for (const auto &[Sig, From] : Signals)
    if (From.reads(At))
      llvm::erase(Out.Summary.Absent, Sig.Sig);
  return At;
}

Error Table::checkSignals() const {
  for (const Signal *Sig : Out.Options.NeededSignals)
    if (llvm::none_of(Signals, [&](auto &S) { return S.first.Sig == Sig; }))
      return inputError("there is no column for the signal '" +
                        columnName(Sig->Name) +
                        "'; name one with --column, or give a --default");
  return Error::success();
}

bool Table::isOnlyForOtherEvents(size_t At, StringRef EventName) {
  auto Reads = [&](ArrayRef<Source> Sources) {
    return llvm::any_of(Sources, [&](const Source &S) { return S.reads(At); });
  };
  uint32_t Own = llvm::expectedToOptional(Out.column(EventName))
                     .value_or(Out.otherColumn());
  return At != EventAt && At != KeyAt && llvm::any_of(Params, Reads) &&
         (Own >= Params.size() || !Reads(Params[Own]));
}

static StringRef cell(ArrayRef<StringRef> Cells, Table::Column At) {
  return At && *At < Cells.size() ? Cells[*At] : "";
}

bool Table::Source::hasField(ArrayRef<StringRef> Cells) const {
  auto IsFilled = [&](size_t At) { return !trimCell(cell(Cells, At)).empty(); };
  return llvm::any_of(Fields, [&](const Source &F) {
    return llvm::any_of(F.Columns, IsFilled) || F.hasField(Cells);
  });
}

Expected<Value> Table::read(const Source &S, ArrayRef<StringRef> Cells) {
  if (S.Fields.empty() || !S.hasField(Cells)) {
    for (size_t At : S.Columns) {
      StringRef Text = trimCell(cell(Cells, At));
      if (Text.empty())
        continue;
      if (S.Ty->K == Type::Opaque && llvm::is_contained(Nested, At))
        return inputError("'" + S.Name +
                          "' holds an array or an object, and not a name");
      Expected<Value> V = Out.value(*S.Ty, Text);
      if (!V)
        return inputError("in '" + S.Name +
                          "': " + llvm::toString(V.takeError()));
      return V;
    }
    if (S.Default)
      return *S.Default;
    if (llvm::none_of(S.Fields, [](auto &F) { return F.Default.has_value(); }))
      return inputError(S.isGiven()
                            ? "this row has no value for '" + S.Name + "'"
                            : "there is no column '" + S.Name +
                                  "'; name one with --column, or give a "
                                  "--default");
  }
  SmallVector<Value> Parts;
  for (const Source &F : S.Fields)
    if (Error E = read(F, Cells).moveInto(Parts.emplace_back()))
      return E;
  return Out.M.Ctx.tuple(Parts);
}

Error Table::fill(Step &S, ArrayRef<StringRef> Cells) {
  if (S.Ev)
    for (const Source &From : Params[S.Ev->Index])
      if (Error E = read(From, Cells).moveInto(S.Args.emplace_back()))
        return E;
  for (const auto &[Sig, From] : Signals)
    if (Error E = read(From, Cells).moveInto(S.Signals.emplace_back(Sig).Val))
      return E;
  return Error::success();
}

Error Table::addRow(uint64_t Line, ArrayRef<StringRef> Cells) {
  uint32_t Column = 0;
  if (Error E = Out.column(cell(Cells, EventAt)).moveInto(Column))
    return E;
  // Only signals can make a row without an event mean something.
  if (Column == Out.otherColumn() && needsEvents() && Signals.empty() &&
      trimCell(cell(Cells, EventAt)).empty())
    return inputError("this row has no event in '" + eventColumnName() +
                      "'; write '_' for a step without one");
  Step *S = Out.add(Line, cell(Cells, KeyAt), Column);
  Error E = S ? fill(*S, Cells) : Error::success();
  if (E)
    Out.undo();
  return E;
}
