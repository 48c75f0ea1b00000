//===- ParseStepTest.cpp - Parsing undoes printing ------------------------===//

#include "fvs/IR/ParseStep.h"
#include "gtest/gtest.h"

using namespace fvs;

namespace {

class ParseStepTest : public testing::Test {
protected:
  ParseStepTest() {
    Symbols.add(Ctx.create(
        Event{.Name = "put item", .Params = {{"n", Small}, {"who", User}}}));
    Symbols.add(Ctx.create(Event{.Name = "stop"}));
    Symbols.add(Ctx.create(Signal{.Name = "busy", .Ty = Ctx.boolType()}));
    Symbols.add(Ctx.create(Signal{.Name = "mode", .Ty = Color}));
  }

  /// The step as it prints, or the error.
  std::string reprint(StringRef Text) {
    Expected<Step> S = StepParser(Ctx, Symbols).parseStep(Text);
    return S ? S->str(Ctx) : llvm::toString(S.takeError());
  }

  Context Ctx;
  Alphabet Symbols;
  const Type *Small = Ctx.rangeType(-1, 1);
  const Type *User =
      Ctx.create(Type{.K = Type::Opaque, .Name = "User", .SearchSize = 2});
  const Type *Color = Ctx.create(
      Type{.K = Type::Enum, .High = 1, .Enumerators = {"red", "light blue"}});
};

TEST_F(ParseStepTest, EveryValueRoundTrips) {
  const Type *Record = Ctx.create(Type{
      .K = Type::Record, .Name = "R", .Fields = {{"a", Color}, {"b c", User}}});
  StepParser Parser(Ctx, Symbols);
  for (const Type *T : {Small, Record, Ctx.listType(Record, 1, 2),
                        Ctx.setType(Small), Ctx.mapType(Color, Small)})
    for (Value V : Ctx.allValues(*T))
      EXPECT_EQ(llvm::cantFail(Parser.parseValue(*T, Ctx.str(*T, V))), V);
}

TEST_F(ParseStepTest, TakesWhatPeopleType) {
  EXPECT_EQ(reprint("`Put  Item`(who: al, N: -1) {BUSY, mode = Red} # x"),
            "`put item`(-1, \"al\") {busy, mode = red}");
  EXPECT_EQ(reprint("{!busy}"), "_");
}

TEST_F(ParseStepTest, NamesTheCause) {
  EXPECT_EQ(reprint("stp"), "'stp' is not an event; did you mean 'stop'?");
  EXPECT_EQ(reprint("`put item`(2, a)"), "2 is out of range for '-1..1'");
  EXPECT_EQ(reprint("`put item`(1)"), "'put item' needs a value for 'who'");
  EXPECT_EQ(reprint("stop {busy, busy}"), "'busy' is given twice");
}

} // namespace
