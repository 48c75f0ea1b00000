//===- Theory.cpp - The text of a PVS theory ------------------------------===//

#include "Theory.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::pvs;

static constexpr size_t LineWidth = 100, TableWidth = 8, BlockSize = 16,
                        PieceLength = 300;

std::string pvs::allOf(ArrayRef<std::string> Items) {
  return Items.empty() ? "TRUE" : llvm::join(Items, " AND ");
}

std::string pvs::anyOf(ArrayRef<std::string> Items) {
  return Items.empty() ? "FALSE" : llvm::join(Items, " OR ");
}

std::string pvs::listOf(ArrayRef<std::string> Items) {
  return Items.empty() ? "null" : "(: " + llvm::join(Items, ", ") + " :)";
}

std::string pvs::listOf(StringRef Type, ArrayRef<std::string> Items) {
  std::string Result;
  for (const std::string &Item : Items)
    Result += cat("cons[", Type, "](", Item, ", ");
  return cat(Result, "null[", Type, "]", std::string(Items.size(), ')'));
}

std::string pvs::arguments(ArrayRef<std::string> Items) {
  return Items.empty() ? "" : "(" + llvm::join(Items, ", ") + ")";
}

std::string pvs::quantify(StringRef Quantifier, ArrayRef<std::string> Bound,
                          StringRef Body) {
  return Bound.empty() ? Body.str()
                       : cat(Quantifier, " ", arguments(Bound), ": ", Body);
}

std::string pvs::quoted(ArrayRef<std::string> Items) {
  return Items.empty() ? "" : '"' + llvm::join(Items, "\" \"") + '"';
}

std::string pvs::step(StringRef Command, ArrayRef<std::string> Terms) {
  bool IsSkolem = Command.starts_with("skolem");
  return Terms.empty() ? ""
                       : cat("(", Command, IsSkolem ? " (" : " ", quoted(Terms),
                             IsSkolem ? ")) " : ") ");
}

std::string pvs::use(ArrayRef<std::string> Names, ArrayRef<std::string> Terms) {
  std::string Script;
  for (const std::string &Name : Names)
    Script += cat("(lemma \"", Name, "\") ", step("inst -1", Terms));
  return Script;
}

static bool isAmong(StringRef Words, StringRef Word) {
  return Words.contains((" " + Word + " ").str());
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
  StringRef Stem = Name.rtrim("0123456789_");
  bool IsNumbered = Name.drop_front(Stem.size()).starts_with("_") &&
                    llvm::isDigit(Name.back());
  return isAmong(Keywords, Name.lower()) ||
         isAmong(Own, IsNumbered ? Stem : Name);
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
  std::string Stem = identifier(Wanted), Name = Stem;
  for (unsigned I = 2; Globals.contains(Name) || InScope.contains(Name); ++I)
    Name = cat(Stem, I);
  Locals.insert(Name);
  return Name;
}

void Theory::wrap(StringRef Line, StringRef First, StringRef Later,
                  bool HasStrings) {
  for (StringRef Indent = First; !Line.empty(); Indent = Later) {
    size_t End = Line.size(), Best = 0;
    bool InString = false;
    for (size_t I = 0; End + Indent.size() > LineWidth && I != Line.size();
         ++I) {
      InString ^= HasStrings && Line[I] == '"';
      if (I + Indent.size() > LineWidth && Best) {
        End = Best;
        break;
      }
      if (Line[I] == ' ' && !InString && I > 8)
        Best = I;
    }
    Text.append(Indent).append(Line.take_front(End).rtrim()) += '\n';
    Line = Line.drop_front(End).ltrim();
  }
}

void Theory::declare(StringRef Declaration) {
  for (StringRef Line : llvm::split(Declaration, '\n'))
    wrap(Line, "  ", "        ", false);
}

void Theory::comment(StringRef Remark) {
  std::string Plain = Remark.str();
  // ProofLite reads its scripts from comments.
  for (char &C : Plain)
    if (!llvm::isPrint(C) || C == '%')
      C = '?';
  wrap(Plain, "  % ", "  % ", false);
}

void Theory::proof(StringRef Formula, StringRef Script) {
  wrap(cat(Formula, " : PROOF"), "%|- ", "", true);
  wrap(Script, "%|- ", "%|-   ", true);
  Text += "%|- QED\n";
}

void Theory::lemma(StringRef Name, StringRef Statement, StringRef Script) {
  declare(cat(Name, ": LEMMA ", Statement));
  proof(Name, Script);
}

std::string Theory::chain(StringRef Type, ArrayRef<std::string> Items) {
  std::string Rest = cat("no_", Type);
  for (const std::string &Item : llvm::reverse(Items)) {
    Rest = cat("with_", Type, "(", Item, ", ", Rest, ")");
    if (Rest.size() > PieceLength) {
      std::string Name = cat("list_", Pieces++);
      declare(cat(Name, ": list[", Type, "] = ", Rest));
      Rest = Name;
    }
  }
  return Rest;
}

namespace {
/// Something that applies from the number First on.
struct Part {
  size_t First;
  std::string Text;
};
} // namespace

static std::string
bisect(ArrayRef<Part> Parts,
       function_ref<std::string(size_t, StringRef, StringRef)> Choose) {
  if (Parts.size() == 1)
    return Parts[0].Text;
  size_t Half = Parts.size() / 2;
  return Choose(Parts[Half].First, bisect(Parts.take_front(Half), Choose),
                bisect(Parts.drop_front(Half), Choose));
}

void Theory::table(StringRef Name, StringRef Params, StringRef Result,
                   ArrayRef<std::string> Values, StringRef Index) {
  auto Declare = [&](StringRef Function, ArrayRef<Part> Parts) {
    auto Choose = [&](size_t Limit, StringRef Below, StringRef Above) {
      return cat("IF ", Index, " < ", Limit, " THEN ", Below, "\n    ELSE ",
                 Above, " ENDIF");
    };
    declare(cat(Function, "(", Params, "): ", Result, " = ",
                bisect(Parts, Choose)));
  };
  std::vector<Part> Parts;
  for (auto [I, Value] : llvm::enumerate(Values))
    if (!I || Value != Values[I - 1])
      Parts.push_back({I, Value});
  for (unsigned Level = 1; Parts.size() > TableWidth; ++Level) {
    std::vector<Part> Above;
    for (size_t I = 0; I < Parts.size(); I += TableWidth) {
      std::string Function = cat(Name, "_", Level, "_", Parts[I].First);
      Declare(Function, ArrayRef(Parts).drop_front(I).take_front(TableWidth));
      Above.push_back({Parts[I].First, cat(Function, "(", Params, ")")});
    }
    Parts = std::move(Above);
  }
  Declare(Name, Parts);
}

void Theory::byCases(StringRef Name, size_t Size, StringRef Bound,
                     StringRef Claim, StringRef Setup,
                     function_ref<std::string(size_t)> Script) {
  std::string Variables = Bound.empty() ? "k" : cat(Bound, ", k");
  std::string Skolems = Bound.empty() ? "\"k\"" : cat('"', Bound, "\" \"k\"");
  std::string Open = cat("(skolem 1 (", Skolems, ")) (flatten)");
  std::vector<Part> Blocks;
  for (size_t First = 0; First < Size; First += BlockSize) {
    size_t End = std::min(Size, First + BlockSize);
    Texts Cases, Scripts;
    for (size_t K = First; K != End; ++K) {
      Cases.push_back(cat("k = ", K));
      Scripts.push_back(cat("(then (replace -1) (hide -1) ", Script(K), ")"));
    }
    std::string Each =
        Cases.size() == 1 ? Scripts[0]
        : llvm::all_equal(Scripts)
            ? cat("(then (split -1) ", Scripts[0], ")")
            : cat("(spread (split -1) (", llvm::join(Scripts, " "), "))");
    std::string Block = Size > BlockSize ? cat(Name, "_", First) : Name.str();
    lemma(Block,
          cat("FORALL ", Variables, ": ", First ? cat(First, " <= k AND ") : "",
              "k < ", End, " IMPLIES ", Claim),
          cat("(then ", Open, " (spread (case \"", anyOf(Cases),
              "\") ((then (hide -2", First ? " -3) " : ") ", Setup, " ", Each,
              ") (then (hide 2) (flatten) (assert)))))"));
    Blocks.push_back({First, cat("(then (lemma \"", Block, "\") (inst -1 ",
                                 Skolems, ") (assert))")});
  }
  if (Blocks.size() == 1)
    return;
  auto Choose = [](size_t Limit, StringRef Below, StringRef Above) {
    return cat("(spread (case \"k < ", Limit, "\") (", Below, " ", Above, "))");
  };
  lemma(Name, cat("FORALL ", Variables, ": k < ", Size, " IMPLIES ", Claim),
        cat("(then ", Open, " ", Size ? bisect(Blocks, Choose) : "(assert)",
            ")"));
}

std::string Theory::str(StringRef Header) const {
  return cat(Header, ": THEORY\nBEGIN\n", Text, "END ", Header.split('[').first,
             "\n\n");
}
