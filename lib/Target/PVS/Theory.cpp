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
