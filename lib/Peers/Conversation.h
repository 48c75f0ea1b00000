//===- Conversation.h - Graphs of concrete messages -----------------------===//
//
// The graphs here have a letter, the number of one message with its arguments,
// where other graphs have a set of steps. They accept only finite traces.
//
//===----------------------------------------------------------------------===//

#ifndef FVS_LIB_PEERS_CONVERSATION_H
#define FVS_LIB_PEERS_CONVERSATION_H

#include "fvs/Peers/Peers.h"

namespace fvs::peers {

using Letter = Label;
constexpr Letter FirstLetter = InternalLabel + 1;

struct Message {
  /// In a skeleton it has no arguments.
  Step Sent;
  /// A peer's own event has no receiver.
  unsigned From = NoMember, To = NoMember;
};

/// The parameters that say which members of families are at the ends of \p Ev.
SmallVector<unsigned, 2> routingArguments(const Event &Ev);

/// Whether a step has the member \p Index of a family at \p End; null if that
/// is a single peer.
const Expr *isMemberAt(Context &Ctx, const Endpoint &End, Value Index);

/// Numbers the messages, and the members at their ends.
class Post {
public:
  explicit Post(Context &Ctx, ArrayRef<Member> Known = {})
      : Ctx(Ctx), Members(Known) {}

  /// Nothing if its route cannot be evaluated.
  /// With \p IsBare, its arguments serve only for that, and are not kept.
  std::optional<Letter> letter(const Step &S, bool IsBare = false);
  const Message &operator[](Letter L) const {
    return Messages[L - FirstLetter];
  }
  bool involves(Letter L, unsigned Who) const {
    return L >= FirstLetter && ((*this)[L].From == Who || (*this)[L].To == Who);
  }
  std::string text(Letter L) const;
  std::string name(unsigned Who) const { return Members[Who].name(Ctx); }
  /// The members, in the order of their declarations in \p M.
  std::vector<unsigned> inOrder(const Module &M) const;

  Context &Ctx;
  std::vector<Member> Members;

private:
  std::optional<unsigned> member(const Endpoint &End, const Step &S);

  std::vector<Message> Messages;
  llvm::DenseMap<std::pair<const Event *, Value>, Letter> Letters;
};

struct Explored {
  /// Trimmed, and maybe with internal edges.
  Graph G;
  bool HasDeadEnds = false;
};
/// The conversations of \p U, with their data. An error in the model comes back
/// as a LimitError, since it leaves them unknown.
Expected<Explored> exploreConversations(Module &M, const Unit &U, Post &Mail,
                                        Budget &Limits);

/// The subset construction, with edges in the order of their letters. \p Rename
/// gives the letter of an edge, or InternalLabel to erase it. \p Merge may give
/// another label to the edge that stands for edges with the given labels.
Expected<Graph>
determinizeLetters(const Graph &G, function_ref<Letter(Label)> Rename,
                   Budget &Limits,
                   function_ref<Label(ArrayRef<Label>)> Merge = {});

/// The smallest graph like the trimmed, deterministic \p G.
Expected<Graph> minimizeLetters(const Graph &G, Budget &Limits);

/// The minimal graph of what \p Who sees of \p G; for NoMember, of all of it.
Expected<Graph> projectLetters(const Graph &G, const Post &Mail, unsigned Who,
                               Budget &Limits);

/// Where \p L leads in a graph that determinizeLetters() made; NoState if
/// nowhere, or if \p From is.
StateId follow(const Graph &G, StateId From, Letter L);

/// The messages on a shortest path to \p Target.
std::vector<std::string> pathTo(const Graph &G, StateId Target,
                                const Post &Mail);

/// A protocol without its data.
struct Skeleton {
  /// Nothing if it cannot finish, or if a route depends on data. With
  /// \p HasFixedRoutes, \p A comes from fixRoutes(), so that none does.
  static Expected<std::optional<Skeleton>> of(const GuardedAutomaton &A,
                                              Post &Mail, Budget &Limits,
                                              bool HasFixedRoutes = false);
  const Transition &transition(Label L) const {
    return A.Transitions[L - FirstLetter];
  }
  Letter letter(Label L) const { return Letters[L - FirstLetter]; }
  Graph withLetters() const;

  const GuardedAutomaton &A;
  /// Trimmed. Its labels number the transitions, from FirstLetter.
  Graph G;
  std::vector<Letter> Letters;
  /// For each state of G, that of A.
  std::vector<StateId> Controls;
};

/// \p T with `at` decided, and without the tests that each `$m` has been sent,
/// which are for the check of the protocol.
Transition withoutControl(Context &Ctx, Transition T);

/// An opaque type within \p T, or null.
const Type *findOpaque(const Type &T);
/// Whether peers can have a step for each value. A search makes up those of an
/// opaque type, and peers that knew only these would reject every real one.
bool canSpellOut(Context &Ctx, const Type &T);

/// \p A with a literal for each argument that a route reads.
Expected<GuardedAutomaton> fixRoutes(Context &Ctx, const GuardedAutomaton &A);

/// The protocol, with the steps in which \p Who has no part made internal.
/// Nothing if one of those tests or changes a value that cannot be spelt out,
/// and that \p Who has not seen.
Expected<std::optional<GuardedAutomaton>>
hideOthers(const Skeleton &S, Post &Mail, unsigned Who, Budget &Limits);

/// Decides the condition of deterministic guards. Where it holds and \p Bodies
/// is given, that gets each member's projection, with variables.
Error checkGuards(const Skeleton &S, Post &Mail, Budget &Limits,
                  Condition &Result,
                  std::vector<GuardedAutomaton> *Bodies = nullptr);

/// What \p Who sees of the protocol, with variables, and with the guards and
/// arguments of its receives. Nothing if that depends on what it cannot know;
/// nor, without \p MayGuess, if one message may be either of two unlike steps.
Expected<std::optional<GuardedAutomaton>>
projectExactly(const Skeleton &S, Post &Mail, unsigned Who, Budget &Limits,
               bool MayGuess = false);

/// A peer with the states of \p G, and the transition that \p Make gives for
/// each label.
GuardedAutomaton makePeer(Context &Ctx, const Graph &G,
                          function_ref<Transition(Label)> Make);

/// The step of a peer as a .ga file has it, as in "!ask(n) [n > 0]".
std::string spell(Context &Ctx, const Transition &T);

} // namespace fvs::peers

#endif // FVS_LIB_PEERS_CONVERSATION_H
