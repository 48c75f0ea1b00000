//===- Names.cpp - Identifiers that PVS takes, and that hide nothing ------===//

#include "Names.h"
#include "Theory.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::pvs;

static bool isAmong(StringRef Words, StringRef Word) {
  return Words.contains((" " + Word + " ").str());
}

/// \p Name without the number that generated text may put after a stem.
static StringRef stemOf(StringRef Name) {
  StringRef Stem = Name.rtrim("0123456789_");
  bool IsNumbered = Name.drop_front(Stem.size()).starts_with("_") &&
                    llvm::isDigit(Name.back());
  return IsNumbered ? Stem : Name;
}

bool pvs::isLemmaName(StringRef Name) {
  static constexpr char Lemmas[] =
      " accepting agreeing all_has any_has bankruptcy beginning being_over "
      "bridging can_move can_step cases choosing close_by closing coming "
      "coming_often completing cons_equal covering descending descent ending "
      "equal_pointwise evaluating every_move extending failing fallen granted "
      "impossible impossible_run inside invariance justice keeping known "
      "landing law lawful layering leading levelled listing looping matched "
      "measuring opened opening over_or_often padding part pinned place_ahead "
      "place_bounds place_next place_recurs premise reaching read_from "
      "reading recalling refutation refuted rejecting result run_reachable "
      "seeing sensing settled_often settled_rarely settles spelling starting "
      "stepping timely timing tracked tracking tying typed unerring unread "
      "unrolled walk_step walking went_on witnessed witnessing ";
  return isAmong(Lemmas, stemOf(Name));
}

static bool isReserved(StringRef Name) {
  // PVS reads these in any letter case.
  static constexpr char Keywords[] =
      " and andthen array as assuming assumption auto_rewrite axiom begin but "
      "by cases challenge claim closure codatatype coinductive cond conjecture "
      "const containing conversion corecursive corollary datatype else elsif "
      "end endassuming endcases endcond endif endtable exists exporting "
      "expression fact false forall formula from function ghost has_type if "
      "iff "
      "implies importing in inductive judgement lambda law lemma let library "
      "macro measure nonempty_type not o obligation of or orelse postulate "
      "proposition recursive sublemma subtype_of subtypes table then theorem "
      "theory true type units var when where with xor all ";
  static constexpr char Own[] =
      " Edge Event Label Letter Move Pair Place Row Run Spot Stack State Trace "
      "Watcher J CanFollow accepted alike state_at known lasso listing "
      "can_step letter_of letters measured "
      "move_if moved moves owes path pays spots watcher word "
      "IsValidPrefix IsValidSentence NextSteps after ahead any anything "
      "around assumed at atom begins begun below beyond blocked bool can_move "
      "car cdr closed cons continues count_of covers descends divided during "
      "e edges ended equal_to error event every_move everyone extreme fair "
      "final "
      "first_of firsts following follows g gather given go go_if h has i "
      "infinite int "
      "internal item joined just k last_of law laws leads layer layered owed "
      "letter letter_at "
      "list local m may_stop minus moment moving move n nat node nowhere "
      "node_at null often "
      "only_if ord pairs passed phase place plus pred q quotient r r2 "
      "reachable reached reads ready remainder rest_of rows run s "
      "sequence served set settles shown size size_of span starts state step "
      "stopped stuck subterm successors t taken the_rest tr trace tracked "
      "tracks w walks watched z bar_after bar_before came_earlier can_meet "
      "close_by comes_later going_on guess holds_at is_over padded so_far "
      "subrange tied to_come ";
  return isAmong(Keywords, Name.lower()) || isAmong(Own, stemOf(Name));
}

static std::string identifier(StringRef Wanted) {
  std::string Name;
  for (char C : Wanted.take_front(200))
    if (llvm::isAlnum(C))
      Name += C;
    else if (!Name.empty() && Name.back() != '_')
      Name += '_';
  if (Name.empty() || llvm::isDigit(Name[0]))
    Name.insert(0, "x");
  return isReserved(Name) ? Name + "_" : Name;
}

std::string Names::global(StringRef Wanted) {
  std::string Stem = identifier(Wanted), Name = Stem;
  while (Locals.contains(Name) || !Globals.insert(Name).second)
    Name = cat(Stem, "_", ++Suffixes[Stem] + 1, "_");
  return Name;
}

std::string Names::local(StringRef Wanted, const llvm::StringSet<> &InScope) {
  std::string Stem = identifier(Wanted);
  if (isLemmaName(Stem))
    Stem += '_';
  std::string Name = Stem;
  for (unsigned I = 2; Globals.contains(Name) || InScope.contains(Name); ++I)
    Name = cat(Stem, I);
  Locals.insert(Name);
  return Name;
}
